#pragma once

#include "launcher/stdio/output.hpp"
#include "os/countdown.hpp"

#include <sys/types.h>

#include <set>

namespace tutti::launcher {

enum class JobEnd : std::uint8_t {
    good,
    /// Only filters are waited for.
    failed,
    /// Ranks here were killed, so what reads a pipe may well be a rank's own program, and does not get long.
    cut_short,
};

/// Decides how long to wait for the processes that ranks have left running. A filter, such as the sort in
/// `exec > >(sort)`, reads a pipe and ends by itself once its input has. Any other may be a daemon that never ends.
class Leftovers {
public:
    /// To be made when the last rank has ended.
    explicit Leftovers(Output& output) : output_(output) {}

    /// Whether any is still worth waiting for. It kills those whose time is up, and says so.
    bool are_awaited(JobEnd job_end);

private:
    static constexpr std::chrono::seconds patience_with_idle_filter{20};

    struct Family {
        /// With their descendants.
        std::vector<pid_t> filters;
        std::vector<pid_t> others;
    };

    Family find_family();
    bool await_filters(const std::vector<pid_t>& filters, JobEnd job_end);
    void end(const std::vector<pid_t>& processes, std::string_view reason);

    Output& output_;
    os::Deadline start_ = os::Clock::now();
    /// A filter may close its input before it is done.
    std::set<pid_t> known_filters_;
    std::string last_activity_;
    os::Countdown idleness_{patience_with_idle_filter};
    bool has_ended_others_ = false;
    bool has_told_of_wait_ = false;
};

} // namespace tutti::launcher
