#include "engine/losses.hpp"

#include "base/immortal.hpp"
#include "bootstrap/job.hpp"
#include "engine/agreement.hpp"
#include "engine/endpoint.hpp"
#include "engine/inflow.hpp"
#include "engine/progress.hpp"
#include "engine/receive.hpp"
#include "engine/send.hpp"

#include <algorithm>
#include <set>

namespace tutti::engine {
namespace {

using bootstrap::Job;

bool covers(const std::set<ProcessName>& some_losses, ProcessName process) {
    return some_losses.contains(process) || some_losses.contains({process.job, every_rank});
}

/// Null if the job is not served on this node.
const bootstrap::NodeShare* attach(JobId job) {
    try {
        return Job::current().node_share(job);
    } catch (const Error&) {
        // If it ended while it was being attached, the second try finds it gone.
        return Job::current().node_share(job);
    }
}

/// It is scheduled only in a process that survives losses, so the others pay nothing.
class Watch final : public Chore {
public:
    bool is_announced() const override { return true; }

    bool is_ready() override {
        const auto has_news = [](const Watched& each) { return each.board->lost_ranks().size() > each.seen; };
        return std::ranges::any_of(watched_, has_news) || is_inbox_held_by_the_dead() ||
               (!unburied_.empty() && inbox().has_passed(last_words_end_));
    }

    void run() override {
        schedule(*this);
        for (Watched& each : watched_)
            for (const auto ranks = each.board->lost_ranks(); each.seen < ranks.size(); ++each.seen)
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
        if (const bootstrap::NodeShare* share = attach(job))
            watched_.push_back({job, &share->board()});
        else if (!Job::current().reaches_beyond_node(job))
            note({job, every_rank});
        return !dead_.contains({job, every_rank});
    }

    void remove(JobId job) {
        std::erase_if(watched_, [job](const Watched& each) { return each.job == job; });
    }

    void note(ProcessName loss) {
        if (!dead_.insert(loss).second)
            return;
        unburied_.push_back(loss);
        last_words_end_ = inbox().claimed();
    }

    std::vector<ProcessName> buried_in_order;
    std::set<ProcessName> buried;

private:
    struct Watched {
        JobId job;
        const bootstrap::Board* board;
        std::size_t seen = 0;
    };

    static transport::shm::Reader& inbox() { return Endpoint::get().inbox(); }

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
        Endpoint::get().for_each_peer([&](Peer& peer) {
            if (covers(names, peer.name()))
                peers.push_back(&peer);
        });
        for (Peer* peer : peers)
            read_last_packets(*peer);

        detail::has_losses = true;
        buried.insert(fresh.begin(), fresh.end());
        buried_in_order.insert(buried_in_order.end(), fresh.begin(), fresh.end());
        // Contexts come first, so that a collective whose transfer fails finds that it is broken.
        Context::take_losses(fresh);
        for (Peer* peer : peers) {
            peer->lose();
            Send::lose_all(*peer);
            Inflow::lose_all(*peer);
            if (Receive* receive = std::exchange(peer->filling_receive, nullptr))
                receive->lose(peer->name());
        }
        Agreement::take_losses();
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

bool survives_losses() {
    static const bool survives = Job::current().own_share().board()->survives_losses;
    return survives;
}

std::span<const ProcessName> losses() {
    return watch().buried_in_order;
}

bool is_lost(ProcessName process) {
    return covers(watch().buried, process);
}

std::vector<int> ranks_among(std::span<const ProcessName> some_losses, const ProcessSet& members) {
    std::vector<int> ranks;
    for (const ProcessName loss : some_losses) {
        if (loss.rank != every_rank) {
            if (const int rank = members.rank_of(loss); rank != ProcessSet::absent)
                ranks.push_back(rank);
            continue;
        }
        for (int rank = 0; rank < members.size(); ++rank)
            if (members[rank].job == loss.job)
                ranks.push_back(rank);
    }
    return ranks;
}

void fail_for_loss(ProcessName process) {
    if (process.job == Job::current().self().job)
        fail(ErrorClass::proc_failed, "rank {} of this job has died", process.rank);
    fail(ErrorClass::proc_failed, "rank {} of job {:08x} has died", process.rank, process.job);
}

bool watch_for_losses(JobId job) {
    return !survives_losses() || watch().add(job);
}

void stop_watching(JobId job) {
    watch().remove(job);
}

void lose_job(JobId job) {
    watch().remove(job);
    watch().note({job, every_rank});
}

void watch_inbox_writers() {
    const transport::shm::Reader& inbox = Endpoint::get().inbox();
    for (const std::optional<ProcessName> writer : {inbox.claimer(), inbox.unsealed_writer()})
        if (writer)
            watch_for_losses(writer->job);
}

} // namespace tutti::engine
