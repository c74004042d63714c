#include "fault/ulfm/failure_detector.hpp"

#include "engine/protocol/receive.hpp"
#include "fault/ulfm/agreement.hpp"

#include <algorithm>

namespace tutti::fault {

using engine::every_rank;
using engine::Liveness;

/// Null if the job is not served on this node.
const runtime::NodeShare* FailureDetector::attach(JobId job) const {
    try {
        return runtime_.job().node_share(job);
    } catch (const Error&) {
        // If it ended while it was being attached, the second try finds it gone.
        return runtime_.job().node_share(job);
    }
}

bool FailureDetector::watch(JobId job) {
    if (!runtime_.liveness().survives_failures())
        return true;
    if (dead_.contains({job, every_rank}))
        return false;
    if (std::ranges::count(watched_, job, &Watched::job) > 0)
        return true;
    if (watched_.empty())
        schedule_when_ready(*this);
    if (const runtime::NodeShare* share = attach(job))
        watched_.push_back({job, &share->control_block()});
    else if (!runtime_.job().reaches_beyond_node(job))
        note({job, every_rank});
    return !dead_.contains({job, every_rank});
}

void FailureDetector::stop_watching(JobId job) {
    std::erase_if(watched_, [job](const Watched& each) { return each.job == job; });
}

void FailureDetector::lose_job(JobId job) {
    stop_watching(job);
    note({job, every_rank});
}

void FailureDetector::watch_inbox_writers() {
    for (const std::optional<ProcessName> writer : {inbox().claimer(), inbox().unsealed_writer()})
        if (writer)
            watch(writer->job);
}

void FailureDetector::note(ProcessName dead) {
    if (!dead_.insert(dead).second)
        return;
    undeclared_.push_back(dead);
    last_packets_end_ = inbox().claimed();
}

bool FailureDetector::is_inbox_held_by_the_dead() const {
    const std::optional<ProcessName> writer = undeclared_.empty() ? std::nullopt : inbox().unsealed_writer();
    return writer && Liveness::covers(dead_, *writer);
}

bool FailureDetector::is_ready() {
    const auto has_news = [](const Watched& each) { return each.control_block->lost_ranks().size() > each.seen; };
    return std::ranges::any_of(watched_, has_news) || is_inbox_held_by_the_dead() || has_read_last_packets();
}

void FailureDetector::run() {
    schedule_when_ready(*this);
    for (Watched& each : watched_)
        for (const auto ranks = each.control_block->lost_ranks(); each.seen < ranks.size(); ++each.seen)
            note({each.job, ranks[each.seen]});
    while (is_inbox_held_by_the_dead())
        inbox().skip_unsealed();
    if (has_read_last_packets())
        declare_lost();
}

void FailureDetector::declare_lost() {
    engine::Channel& channel = runtime_.main_channel();
    const std::vector<ProcessName> fresh = std::exchange(undeclared_, {});
    const std::set<ProcessName> names(fresh.begin(), fresh.end());
    if (const std::optional<ProcessName> claimer = inbox().claimer(); claimer && Liveness::covers(names, *claimer))
        inbox().evict_claimer();

    std::vector<engine::Peer*> peers;
    channel.for_each_peer([&](engine::Peer& peer) {
        if (Liveness::covers(names, peer.name()))
            peers.push_back(&peer);
    });
    for (engine::Peer* peer : peers)
        channel.read_last_packets(*peer);

    runtime_.liveness().add(fresh);
    // Contexts come first, so that a collective whose transfer fails finds that it is broken.
    channel.contexts().take_failures(fresh);
    for (engine::Peer* peer : peers) {
        peer->lose();
        channel.rendezvous_sends().lose_all(*peer);
        channel.rendezvous_receives().lose_all(*peer);
        if (engine::Receive* receive = std::exchange(peer->filling_receive, nullptr))
            receive->lose(peer->name());
    }
    Agreement::take_failures();
}

} // namespace tutti::fault
