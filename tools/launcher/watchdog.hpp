#pragma once

#include "launcher/supervisor.hpp"

namespace tutti::launcher {

/// Ends jobs that hang, with a picture of where they stood: once no rank can go on, or once their time is up.
/// Spawned jobs talk to their parents, so all of a launcher's jobs are judged together.
class Watchdog {
public:
    Watchdog(EventLoop& loop, Supervisor& supervisor);

    void limit_time(std::chrono::seconds limit);

private:
    using Serial = bootstrap::Serial;

    /// What the ranks' answers to one roll call come to.
    struct Tally {
        bool is_complete = true;
        bool are_all_stuck = true;
        /// Zero if no packet is in a network.
        std::uint64_t packet_balance = 0;
        std::vector<std::pair<ProcessName, Serial>> spells;

        bool operator==(const Tally&) const = default;
    };

    void call_roll();
    void judge_answers();
    Tally count_answers() const;
    bool may_hear_from_strangers() const;
    void start_surveys();
    void end_jobs(int status, const std::string& heading);

    EventLoop& loop_;
    Supervisor& supervisor_;
    Serial roll_call_ = 0;
    Tally last_tally_;
    /// How many roll calls in a row have found every rank in the same spell.
    int quiet_rounds_ = 0;
    std::map<JobId, Serial> surveys_;
    bool is_time_up_ = false;
};

} // namespace tutti::launcher
