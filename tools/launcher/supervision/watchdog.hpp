#pragma once

#include "launcher/supervision/supervisor.hpp"

namespace tutti::launcher {

/// Ends jobs that hang, with a hang report of where they stood: once no rank can go on, or once their time is up.
/// A long standstill that cannot be proved a deadlock is reported too, but the jobs go on.
/// Spawned jobs talk to their parents, so all of a launcher's jobs are judged together.
class Watchdog {
public:
    Watchdog(EventLoop& loop, runtime::Branch& branch, CensusTaker& census, Supervisor& supervisor);

    /// The limit also holds for the wait for readers and filters after the last rank's end.
    void limit_time(std::chrono::seconds limit);
    bool is_time_up() const { return has_timed_out_; }

private:
    void count_answers();
    void judge_answers(const Census& census);
    void send_probe(const Census& census);
    bool may_hear_from_strangers(const Census& census) const;
    void judge_stillness(const Census& census);
    /// Adds the stacks to a census of the ranks, and hands `handler` the report, once.
    void make_report(const std::string& heading, Census census, const std::function<void(const std::string&)>& handler);
    std::string draw_report(const std::string& heading, const Census& census) const;
    void end_jobs(int status, const std::string& heading, const Census& census);

    EventLoop& loop_;
    runtime::Branch& branch_;
    CensusTaker& census_;
    Supervisor& supervisor_;
    Serial deadlock_probe_ = 1;
    Tally last_tally_;
    /// How many deadlock probes in a row have found every rank in the same idle epoch.
    int quiet_rounds_ = 0;
    Stillness last_stillness_;
    os::Deadline still_since_;
    bool has_voiced_suspicion_ = false;
    bool is_ending_ = false;
    bool has_timed_out_ = false;
};

} // namespace tutti::launcher
