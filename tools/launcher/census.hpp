#pragma once

#include "launcher/reports.hpp"

namespace tutti::launcher {

struct Inquiry {
    /// The roll call whose answers count.
    Serial roll_call = 0;
    /// Whether to describe each rank, and by whose latest survey.
    bool wants_ranks = false;
    Surveyor surveyor{};

    static auto wire(auto& self) { return std::tie(self.roll_call, self.wants_ranks, self.surveyor); }
};

/// What the ranks' answers to one roll call come to.
struct Tally {
    bool is_complete = true;
    bool are_all_stuck = true;
    std::int64_t ranks = 0;
    /// Zero if no packet is in a network.
    std::uint64_t packet_balance = 0;
    /// A hash of each rank's spell of waiting.
    std::uint64_t spells = 0;

    bool operator==(const Tally&) const = default;
    static auto wire(auto& self) {
        return std::tie(self.is_complete, self.are_all_stuck, self.ranks, self.packet_balance, self.spells);
    }
};

struct JobCensus {
    JobId job = 0;
    /// How many ranks are between init and finalize, and how many have finished. Lost ones are neither.
    std::int32_t inside_mpi = 0;
    std::int32_t finished = 0;
    /// A rank that exited some time ago without ever calling init, or -1.
    std::int32_t absent = -1;

    static auto wire(auto& self) { return std::tie(self.job, self.inside_mpi, self.finished, self.absent); }
};

struct RankCensus {
    ProcessName process;
    bootstrap::RankDescription description;

    static auto wire(auto& self) { return std::tie(self.process, self.description); }
};

/// The state of some stations' ranks. Unless each rank is asked for, its size does not depend on their number.
struct Census {
    Tally tally;
    std::vector<JobCensus> jobs;
    std::vector<RankCensus> ranks;

    void merge(Census other);
    static auto wire(auto& self) { return std::tie(self.tally, self.jobs, self.ranks); }
};

/// Passes an inquiry down the tree, and merges the answers on their way back.
class CensusTaker {
public:
    using Count = std::function<Census(const Inquiry&)>;
    using Handler = std::function<void(const Census&)>;
    /// Whether a child's daemon has started. One that has not is not waited for.
    using IsUp = std::function<bool(Station)>;

    CensusTaker(bootstrap::Branch& branch, Count count_here, IsUp is_up)
        : branch_(branch), count_here_(std::move(count_here)), is_up_(std::move(is_up)) {}

    /// For the head. The handler is never called from within this call.
    void take(const Inquiry& inquiry, Handler handler);
    void handle(const Letter& letter);
    void do_without(Station child);

private:
    struct Pending {
        Census census;
        std::set<Station> awaited;
    };

    void begin(Serial serial, const Inquiry& inquiry);
    void finish_if_whole(Serial serial);

    bootstrap::Branch& branch_;
    Count count_here_;
    IsUp is_up_;
    Serial last_serial_ = 0;
    std::map<Serial, Pending> pending_;
    std::map<Serial, Handler> handlers_;
};

} // namespace tutti::launcher
