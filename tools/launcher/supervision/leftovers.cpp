#include "launcher/supervision/leftovers.hpp"

#include "base/spelling.hpp"
#include "os/process.hpp"
#include "os/procfs.hpp"
#include "os/system.hpp"

#include <unistd.h>

#include <csignal>

namespace tutti::launcher {
namespace {

constexpr std::chrono::seconds leftover_grace{5};

std::string name_processes(const std::vector<pid_t>& processes) {
    const std::string more = processes.size() > 1 ? fmt::format(" and {} more", processes.size() - 1) : "";
    return fmt::format("{} (pid {}){}, left running by a rank on {}", in_quotes(os::program_name_of(processes.front())),
                       processes.front(), more, os::host_name());
}

} // namespace

bool Leftovers::are_awaited(JobEnd job_end) {
    const bool has_job_failed = job_end != JobEnd::good;
    if (!os::has_children())
        return false;
    const auto [filters, others] = find_family();
    if (filters.empty() && (has_job_failed || !output_.has_writers()))
        return false;
    // The others may hold a filter's input open.
    if (has_job_failed)
        end(others, {});
    if (os::Clock::now() < start_ + leftover_grace)
        return true;
    if (!has_job_failed && !others.empty() && !std::exchange(has_ended_others_, true)) {
        end(others, fmt::format("{} s after the job's end", leftover_grace.count()));
        return !filters.empty();
    }
    end(others, {}); // Those that were started as their parents were killed.
    return !filters.empty() && await_filters(filters, job_end);
}

Leftovers::Family Leftovers::find_family() {
    std::multimap<pid_t, pid_t> children;
    for (const pid_t process : os::list_processes())
        children.emplace(os::parent_of(process), process);
    Family family;
    for (std::vector parents{::getpid()}; !parents.empty();) {
        const pid_t parent = parents.back();
        parents.pop_back();
        for (auto [next, last] = children.equal_range(parent); next != last; ++next) {
            const pid_t child = next->second;
            if (known_filters_.contains(parent) || os::reads_own_pipe(child))
                known_filters_.insert(child);
            (known_filters_.contains(child) ? family.filters : family.others).push_back(child);
            parents.push_back(child);
        }
    }
    return family;
}

bool Leftovers::await_filters(const std::vector<pid_t>& filters, JobEnd job_end) {
    const bool is_cut_short = job_end == JobEnd::cut_short;
    std::string activity;
    for (const pid_t filter : filters)
        activity += fmt::format("{} {}", filter, os::activity_of(filter));
    if (std::exchange(last_activity_, activity) != activity || output_.holds_back())
        idleness_ = os::Countdown(patience_with_idle_filter);
    if (is_cut_short || idleness_.has_run_out()) {
        end(filters, is_cut_short ? "since the job was ended"
                                  : fmt::format("after {} s of idleness", patience_with_idle_filter.count()));
        return false;
    }
    if (!output_.holds_back() && !std::exchange(has_told_of_wait_, true))
        output_.report(fmt::format("waiting for {}, to finish with its input", name_processes(filters)));
    return true;
}

void Leftovers::end(const std::vector<pid_t>& processes, std::string_view reason) {
    if (!reason.empty())
        output_.report(fmt::format("killed {}, {}", name_processes(processes), reason));
    for (const pid_t process : processes)
        ::kill(process, SIGKILL);
}

} // namespace tutti::launcher
