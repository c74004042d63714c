#include "mpi/p2p/barrier_order.hpp"

#include "engine/peer.hpp"

namespace tutti::mpi {

PendingBarrier::PendingBarrier(BarrierOrder& order, engine::BarrierId id, const engine::Activity& operation)
    : order_(order), id_(id), operation_(operation) {
    order.pending_.push_back(*this);
}

PendingBarrier::~PendingBarrier() {
    order_.pending_.erase(*this);
}

engine::BarrierId PendingBarrier::id_of(int tag, std::uint64_t starts) {
    // Tags are not negative, so first starts all differ from each other, and from later ones.
    return starts == 0 ? ~tag : static_cast<engine::BarrierId>(mix(tag, starts) % INT32_MAX) + 1;
}

bool PendingBarrier::is_being_ignored() {
    constexpr int many_probes = 4096;
    constexpr int few_probes = 16;
    constexpr std::chrono::seconds long_time(1);

    if (!operation_.is_done())
        return false;
    if (probes_since_end_ == many_probes)
        return true;
    const auto now = std::chrono::steady_clock::now();
    if (probes_since_end_++ == 0)
        first_probe_ = now;
    return probes_since_end_ > few_probes && now - first_probe_ > long_time;
}

void BarrierOrder::tell(engine::MatchQueues& receiver) const {
    if (std::exchange(receiver.barrier_told, passed_) != passed_)
        receiver.peer.notify({.context = receiver.id, .tag = passed_, .kind = engine::PacketKind::barrier_passed}, {});
}

bool BarrierOrder::hides(const engine::UnexpectedMessage* unexpected) {
    has_been_probed_ = true;
    if (!unexpected || unexpected->after_barrier == 0)
        return false;
    for (PendingBarrier* barrier = pending_.front(); barrier; barrier = Barriers::next(*barrier))
        if (barrier->id_ == unexpected->after_barrier)
            return !barrier->is_being_ignored();
    return false;
}

} // namespace tutti::mpi
