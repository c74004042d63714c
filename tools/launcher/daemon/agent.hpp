#pragma once

#include "launcher/event_loop.hpp"

#include <sys/types.h>

#include <optional>

namespace tutti::launcher {

/// The name under which mpiexec is a daemon. It takes no argument, so its command is one word for any agent.
inline constexpr std::string_view daemon_name = "tutti-daemon";

/// The process, such as ssh, through which a daemon on another host is started and reached.
class Agent {
public:
    /// Runs `WORDS... HOST COMMAND`, with `socket` as its standard input and output.
    Agent(std::vector<std::string> words, const std::string& host, const os::Descriptor& socket);

    void watch(EventLoop& loop);
    /// Notes its end, if `process` is this one.
    void note_exit(pid_t process, int status);
    bool has_exited() const { return status_.has_value(); }
    /// Ends it and the processes of its group, unless it has ended.
    void kill() const;
    /// How it ended, if it has, and the last that it wrote as errors, or else as `other_output`. Each part starts with
    /// its separator.
    std::string last_words(std::string_view other_output);

private:
    void read_errors();

    std::string name_;
    os::Descriptor errors_;
    std::string error_text_;
    pid_t pid_ = 0;
    std::optional<int> status_;
};

} // namespace tutti::launcher
