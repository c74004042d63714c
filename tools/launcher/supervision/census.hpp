#pragma once

#include "launcher/daemon/reports.hpp"
#include "runtime/stacks/unwinder.hpp"

namespace tutti::launcher {

struct Inquiry {
    /// The deadlock probe whose answers count.
    Serial deadlock_probe = 0;
    /// Whether to describe each rank, and by whose latest state query.
    bool wants_ranks = false;
    Querier querier{};
    bool wants_stacks = false;

    static auto wire(auto& self) {
        return std::tie(self.deadlock_probe, self.wants_ranks, self.querier, self.wants_stacks);
    }
};

/// What the ranks' answers to one deadlock probe come to.
struct Tally {
    bool is_complete = true;
    bool are_all_stuck = true;
    std::int64_t ranks = 0;
    /// Zero if no packet is in a network.
    std::uint64_t packet_balance = 0;
    /// A hash of each rank's idle epoch.
    std::uint64_t idle_epochs = 0;

    bool operator==(const Tally&) const = default;
    static auto wire(auto& self) {
        return std::tie(self.is_complete, self.are_all_stuck, self.ranks, self.packet_balance, self.idle_epochs);
    }
};

/// The same for ranks that seem stuck, though another of their threads could yet wake.
struct Stillness {
    bool are_all_still = true;
    std::uint64_t idle_epochs = 0;

    bool operator==(const Stillness&) const = default;
    static auto wire(auto& self) { return std::tie(self.are_all_still, self.idle_epochs); }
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
    runtime::RankDescription description;

    static auto wire(auto& self) { return std::tie(self.process, self.description); }
};

/// The state of some daemons' ranks. Unless each rank is asked for, its size does not depend on their number.
struct Census {
    Tally tally;
    std::vector<JobCensus> jobs;
    std::vector<RankCensus> ranks;
    Stillness stillness;
    std::vector<runtime::JobStacks> stacks;

    void merge(Census other);
    static auto wire(auto& self) { return std::tie(self.tally, self.jobs, self.ranks, self.stillness, self.stacks); }
};

/// Passes an inquiry down the tree, and merges the answers on their way back.
class CensusTaker {
public:
    using Handler = std::function<void(const Census&)>;
    /// Calls the handler once, at once or later.
    using Count = std::function<void(const Inquiry&, Handler)>;
    /// Whether a child's daemon has started. One that has not is not waited for.
    using IsUp = std::function<bool(DaemonId)>;

    CensusTaker(runtime::Branch& branch, Count count_here, IsUp is_up)
        : branch_(branch), count_here_(std::move(count_here)), is_up_(std::move(is_up)) {}

    /// For the root. The handler is never called from within this call.
    void take(const Inquiry& inquiry, Handler handler);
    void handle(const ControlMessage& message);
    void do_without(DaemonId child);

private:
    struct Pending {
        Census census;
        std::set<DaemonId> awaited;
    };

    void begin(Serial serial, const Inquiry& inquiry);
    void add_part(Serial serial, DaemonId from, Census part);
    void finish_if_whole(Serial serial);

    runtime::Branch& branch_;
    Count count_here_;
    IsUp is_up_;
    Serial last_serial_ = 0;
    std::map<Serial, Pending> pending_;
    std::map<Serial, Handler> handlers_;
};

} // namespace tutti::launcher
