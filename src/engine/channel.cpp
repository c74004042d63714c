#include "engine/channel.hpp"

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "engine/fault/failures.hpp"
#include "engine/lifetime.hpp"
#include "engine/protocol/flow_control.hpp"
#include "runtime/job.hpp"
#include "runtime/modex.hpp"
#include "transport/shm/pull.hpp"

namespace tutti::engine {

using runtime::Job;

Channel::Channel()
    : own_(address_of(Job::current().self())), inbox_(own_.inbox),
      choice_(TransportChoice::parse(settings().transports)) {
    Job& job = Job::current();
    own_.settle_in(os::current_numa_domain());
    transport::shm::allow_pulls(doorbell(), job.self(), job.own_share().control_block()->launcher_pid);
    if (!choice_.uses_shared_memory || !job.own_share().holds_whole_job())
        open_network();
}

Channel& Channel::create() {
    instance = new Channel;
    watch_for_failures(Job::current().self().job);
    return *instance;
}

void Channel::open_network() {
    if (network_ || choice_.network == NetworkKind::none)
        return;
    Job& job = Job::current();
    static Immortal<runtime::Modex> modex(job.launcher(), job.self());
    network_ = choice_.open_network(job.self(), *modex, !job.own_share().holds_whole_job());
    modex->commit();
}

bool Channel::ring_on_network_activity() {
    // The waits that follow finalize take short naps, and must start no thread.
    if (!network_ || !is_running())
        return true;
    const int descriptor = network_->prepare_to_sleep();
    if (descriptor < 0)
        return false;
    if (!sentry_)
        sentry_ = std::make_unique<Sentry>(doorbell());
    sentry_->watch(descriptor);
    return true;
}

Peer& Channel::meet(ProcessName name) {
    if (is_lost(name) || !watch_for_failures(name.job)) {
        auto* peer = new Peer(name, {}, nullptr);
        peer->lose();
        peers_.insert(name.bits(), peer);
        return *peer;
    }
    const transport::shm::Address address = address_of(name);
    const bool is_by_memory = name == Job::current().self() || (address.arena && choice_.uses_shared_memory);
    if (!is_by_memory && !network_)
        fail(ErrorClass::other, "rank {} of job {:08x} is not on this node, and TUTTI_TRANSPORTS allows no network",
             name.rank, name.job);
    auto* peer = new Peer(name, address, is_by_memory ? nullptr : &network_->link_to(name));
    peers_.insert(name.bits(), peer);
    return *peer;
}

void Channel::accept_ring(Peer& from, const transport::shm::RingOffer& offer) {
    from.open_ring(offer, *own_.arena);
    ring_senders_.push_back(&from);
}

void Channel::free_ring(Peer& from, RingEnd end) {
    from.free_ring(*own_.arena, end);
    std::erase(ring_senders_, &from);
    doorbell().rings_granted.fetch_sub(1);
}

bool Channel::try_forget(JobId job) {
    std::vector<Peer*> of_job;
    peers_.for_each([&](Peer& peer) {
        if (peer.name().job == job)
            of_job.push_back(&peer);
    });
    const bool has_ended = !of_job.empty() && Job::current().has_ended(job);
    bool is_needed = false;
    for (Peer* peer : of_job) {
        // Only its writer knows when a ring has carried its last packet.
        if (peer->try_close(has_ended) && (has_ended || !peer->ring().is_open()))
            forget(*peer);
        else
            is_needed = true;
    }
    if (const transport::shm::Segment* segment = is_needed ? nullptr : segments_.find(job)) {
        segments_.erase(job);
        delete segment;
    }
    return !is_needed;
}

void Channel::forget(Peer& peer) {
    if (peer.ring().is_open())
        free_ring(peer, RingEnd::abandoned);
    if (peer.is_on_network())
        network_->drop_link(peer.name());
    if (survives_failures())
        peer.write_off_packets();
    flow_control::forget_sender(peer);
    peers_.erase(peer.name().bits());
    delete &peer;
}

bool Channel::shares_arena(const ProcessSet& processes) const {
    if (!choice_.uses_shared_memory)
        return processes.size() == 1;
    Job& job = Job::current();
    const runtime::NodeShare& share = job.own_share();
    for (int rank = 0; rank < processes.size(); ++rank)
        if (processes[rank].job != job.self().job || share.slot_of(processes[rank].rank) < 0)
            return false;
    return true;
}

transport::shm::Address Channel::address_of(ProcessName name) {
    runtime::NodeShare* share = Job::current().node_share(name.job);
    const int slot = share ? share->slot_of(name.rank) : -1;
    if (slot < 0)
        return {};
    if (!segments_.find(name.job))
        segments_.insert(name.job, new transport::shm::Segment(share->arena(), share->size()));
    return segments_.find(name.job)->address_of(slot, share->control_block()->survives_failures);
}

} // namespace tutti::engine
