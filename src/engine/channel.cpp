#include "engine/channel.hpp"

#include "base/settings.hpp"
#include "engine/runtime.hpp"

#include <algorithm>
#include <bit>

namespace tutti::engine {
namespace {

transport::shm::RingPolicy ring_policy(const runtime::Job& job) {
    // A line that has left its reader's cache by the time the writer comes round again is written sooner.
    static const Count outlasting = std::clamp(2 * os::second_level_cache_bytes(), 256 * kib, 2 * mib);
    const Count wanted = settings().shm_ring_bytes > 0 ? settings().shm_ring_bytes : outlasting;
    return {.limit = job.is_oversubscribed() ? 0 : static_cast<int>(settings().shm_rings),
            .bytes = static_cast<Count>(std::bit_ceil<std::uint64_t>(std::max(wanted, 128 * kib))),
            .opens_early = job.has_few_on_node()};
}

} // namespace

Channel::Channel(Runtime& runtime, int index, std::unique_ptr<transport::shm::Segment> inboxes)
    : runtime_(runtime), index_(index), inboxes_(std::move(inboxes)),
      shm_(
          runtime.job().self(), [this](ProcessName name) { return address_of(name); }, ring_policy(runtime.job()),
          &runtime.shared_heap()),
      flow_control_(*this, shm_.own_address().doorbell->congested[index]) {}

bool Channel::is_gone(ProcessName name) const {
    const Liveness& liveness = runtime_.liveness();
    return liveness.survives_failures() && (liveness.is_lost(name) || !runtime_.hooks().on_new_peer(name.job));
}

transport::shm::Address Channel::address_of(ProcessName name) const {
    if (name != runtime_.job().self() && is_gone(name))
        return {};
    transport::shm::Address address = runtime_.address_of(name);
    if (inboxes_)
        address.inbox = inboxes_->address_of(runtime_.job().own_share().slot_of(name.rank)).inbox;
    return address;
}

Peer& Channel::meet(ProcessName name) {
    const bool is_lost = is_gone(name);
    const bool needs_network = !is_lost && name != runtime_.job().self() &&
                               !(runtime_.transports().uses_shared_memory && address_of(name).arena);
    if (needs_network && !network_)
        fail(ErrorClass::other, "rank {} of job {:08x} is not on this node, and TUTTI_TRANSPORTS allows no network",
             name.rank, name.job);
    auto* peer = new Peer(*this, name, needs_network ? *network_ : shm_);
    if (is_lost)
        peer->lose();
    peers_.insert(name.bits(), peer);
    return *peer;
}

bool Channel::try_forget(JobId job) {
    std::vector<Peer*> of_job;
    peers_.for_each([&](Peer& peer) {
        if (peer.name().job == job)
            of_job.push_back(&peer);
    });
    const bool has_ended = !of_job.empty() && runtime_.job().has_ended(job);
    bool is_needed = false;
    for (Peer* peer : of_job) {
        if (peer->contexts == 0 && !peer->queue().is_in_backlog() &&
            peer->transport().try_release(peer->name(), has_ended || peer->is_lost()))
            forget(*peer);
        else
            is_needed = true;
    }
    return !is_needed;
}

void Channel::forget(Peer& peer) {
    if (runtime_.liveness().survives_failures())
        peer.write_off_packets();
    flow_control_.forget_sender(peer);
    absent_peers_.forget(peer);
    peers_.erase(peer.name().bits());
    delete &peer;
}

std::byte* Channel::pack_buffer() {
    if (!pack_buffer_)
        pack_buffer_ = std::make_unique_for_overwrite<std::byte[]>(network_->capabilities().largest_packet);
    return pack_buffer_.get();
}

} // namespace tutti::engine
