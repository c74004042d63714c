#include "engine/fault/failures.hpp"

#include "base/immortal.hpp"
#include "engine/channel.hpp"
#include "engine/fault/agreement.hpp"
#include "engine/progress/progress.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/rendezvous_receive.hpp"
#include "engine/protocol/send.hpp"
#include "runtime/job.hpp"

#include <algorithm>
#include <set>

namespace tutti::engine {
namespace {

using runtime::Job;

bool covers(const std::set<ProcessName>& some_failures, ProcessName process) {
    return some_failures.contains(process) || some_failures.contains({process.job, every_rank});
}

/// Null if the job is not served on this node.
const runtime::NodeShare* attach(JobId job) {
    try {
        return Job::current().node_share(job);
    } catch (const Error&) {
        // If it ended while it was being attached, the second try finds it gone.
        return Job::current().node_share(job);
    }
}

/// It is scheduled only in a process that survives failures, so the others pay nothing.
class Watch final : public DeferredTask {
public:
    bool is_announced() const override { return true; }

    bool is_ready() override {
        const auto has_news = [](const Watched& each) { return each.control_block->lost_ranks().size() > each.seen; };
        return std::ranges::any_of(watched_, has_news) || is_inbox_held_by_the_dead() ||
               (!unburied_.empty() && inbox().has_passed(last_words_end_));
    }

    void run() override {
        schedule(*this);
        for (Watched& each : watched_)
            for (const auto ranks = each.control_block->lost_ranks(); each.seen < ranks.size(); ++each.seen)
                note({each.job, ranks[each.seen]});
        while (is_inbox_held_by_the_dead())
            inbox().skip_unsealed();
        if (!unburied_.empty() && inbox().has_passed(last_words_end_))
            bury();
    }

    bool add(JobId job) {
        if (dead_.contains({job, every_rank}))
            return false;
        if (std::ranges::count(watched_, job, &Watched::job) > 0)
            return true;
        if (watched_.empty())
            schedule(*this);
        if (const runtime::NodeShare* share = attach(job))
            watched_.push_back({job, &share->control_block()});
        else if (!Job::current().reaches_beyond_node(job))
            note({job, every_rank});
        return !dead_.contains({job, every_rank});
    }

    void remove(JobId job) {
        std::erase_if(watched_, [job](const Watched& each) { return each.job == job; });
    }

    void note(ProcessName dead_rank) {
        if (!dead_.insert(dead_rank).second)
            return;
        unburied_.push_back(dead_rank);
        last_words_end_ = inbox().claimed();
    }

    std::vector<ProcessName> buried_in_order;
    std::set<ProcessName> buried;

private:
    struct Watched {
        JobId job;
        const runtime::JobControlBlock* control_block;
        std::size_t seen = 0;
    };

    static transport::shm::Reader& inbox() { return Channel::get().inbox(); }

    bool is_inbox_held_by_the_dead() const {
        const std::optional<ProcessName> writer = unburied_.empty() ? std::nullopt : inbox().unsealed_writer();
        return writer && covers(dead_, *writer);
    }

    void bury() {
        const std::vector<ProcessName> fresh = std::exchange(unburied_, {});
        const std::set<ProcessName> names(fresh.begin(), fresh.end());
        if (const std::optional<ProcessName> claimer = inbox().claimer(); claimer && covers(names, *claimer))
            inbox().evict_claimer();

        std::vector<Peer*> peers;
        Channel::get().for_each_peer([&](Peer& peer) {
            if (covers(names, peer.name()))
                peers.push_back(&peer);
        });
        for (Peer* peer : peers)
            read_last_packets(*peer);

        detail::has_failures = true;
        buried.insert(fresh.begin(), fresh.end());
        buried_in_order.insert(buried_in_order.end(), fresh.begin(), fresh.end());
        // Contexts come first, so that a collective whose transfer fails finds that it is broken.
        Context::take_failures(fresh);
        for (Peer* peer : peers) {
            peer->lose();
            Send::lose_all(*peer);
            RendezvousReceive::lose_all(*peer);
            if (Receive* receive = std::exchange(peer->filling_receive, nullptr))
                receive->lose(peer->name());
        }
        Agreement::take_failures();
    }

    /// This process's own job comes first, and stays.
    std::vector<Watched> watched_;
    std::set<ProcessName> dead_;
    std::vector<ProcessName> unburied_;
    /// The slot of the inbox before which all of their packets lie.
    std::uint32_t last_words_end_ = 0;
};

Watch& watch() {
    static Immortal<Watch> instance;
    return *instance;
}

} // namespace

bool survives_failures() {
    static const bool survives = Job::current().own_share().control_block()->survives_failures;
    return survives;
}

std::span<const ProcessName> dead_processes() {
    return watch().buried_in_order;
}

bool is_lost(ProcessName process) {
    return covers(watch().buried, process);
}

std::vector<int> ranks_among(std::span<const ProcessName> some_failures, const ProcessSet& members) {
    std::vector<int> ranks;
    for (const ProcessName dead_rank : some_failures) {
        if (dead_rank.rank != every_rank) {
            if (const int rank = members.rank_of(dead_rank); rank != ProcessSet::absent)
                ranks.push_back(rank);
            continue;
        }
        for (int rank = 0; rank < members.size(); ++rank)
            if (members[rank].job == dead_rank.job)
                ranks.push_back(rank);
    }
    return ranks;
}

void fail_for_dead_process(ProcessName process) {
    if (process.job == Job::current().self().job)
        fail(ErrorClass::proc_failed, "rank {} of this job has died", process.rank);
    fail(ErrorClass::proc_failed, "rank {} of job {:08x} has died", process.rank, process.job);
}

bool watch_for_failures(JobId job) {
    return !survives_failures() || watch().add(job);
}

void stop_watching(JobId job) {
    watch().remove(job);
}

void lose_job(JobId job) {
    watch().remove(job);
    watch().note({job, every_rank});
}

void watch_inbox_writers() {
    const transport::shm::Reader& inbox = Channel::get().inbox();
    for (const std::optional<ProcessName> writer : {inbox.claimer(), inbox.unsealed_writer()})
        if (writer)
            watch_for_failures(writer->job);
}

} // namespace tutti::engine
