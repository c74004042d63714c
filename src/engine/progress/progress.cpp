#include "engine/progress/progress.hpp"

#include "engine/channel.hpp"
#include "engine/fault/agreement.hpp"
#include "engine/job_connection.hpp"
#include "engine/lifetime.hpp"
#include "engine/progress/call.hpp"
#include "engine/progress/wait.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/rendezvous_receive.hpp"
#include "engine/protocol/send.hpp"
#include "runtime/job.hpp"

namespace tutti::engine {
namespace {

/// Bounds one queue's turn, so that a fast sender starves neither the others nor the caller.
constexpr int packets_per_turn = 64;

using DeferredTasks = IntrusiveList<DeferredTask, &DeferredTask::link>;
DeferredTasks deferred_tasks;

void close_ring(Peer& from, RingEnd end);

void deliver(Peer& from, const Packet& packet) {
    switch (packet.header.kind) {
    case PacketKind::whole:
    case PacketKind::begin:
    case PacketKind::rts:
        if (!Receive::try_match(from, packet))
            Receive::keep_early(from, packet);
        return;
    case PacketKind::more:
        return Receive::on_more(from, packet);
    case PacketKind::data:
        return RendezvousReceive::on_data(packet);
    case PacketKind::placed:
        return RendezvousReceive::on_placed(packet.body<Notice>());
    case PacketKind::pulled:
        return Send::on_pulled(from, packet.body<Notice>());
    case PacketKind::stopped:
        return RendezvousReceive::on_stopped(packet.body<Notice>());
    case PacketKind::withdraw:
        return Receive::on_withdraw(from, packet);
    case PacketKind::cts:
        return Send::on_cts(packet.body<Notice>());
    case PacketKind::invite:
        return Send::on_invite(from, packet.body<Notice>());
    case PacketKind::withdrawn:
        return Send::on_withdrawn(packet.body<Notice>());
    case PacketKind::revoke:
        return Context::with_id(packet.header.context).revoke();
    case PacketKind::agreement:
        return Agreement::on_packet(from, packet);
    case PacketKind::barrier_passed:
        Context::with_id(packet.header.context).queues(from.name()).barrier_heard = packet.header.tag;
        return;
    case PacketKind::congestion:
        return from.set_congested(packet.header.tag != 0);
    case PacketKind::ring_opened:
        if (from.is_on_network())
            break;
        return Channel::get().accept_ring(from, packet.body<transport::shm::RingOffer>());
    case PacketKind::ring_closed:
        return close_ring(from, RingEnd::closed);
    }
    fail(ErrorClass::intern, "rank {} sent a packet of unknown kind", from.name().rank);
}

/// For a packet whose sender has been forgotten. A rendezvous receive may still be waiting for its end.
void deliver_late(const Packet& packet) {
    if (packet.header.kind == PacketKind::data)
        RendezvousReceive::on_data(packet);
    else if (packet.header.kind == PacketKind::stopped)
        RendezvousReceive::on_stopped(packet.body<Notice>());
    else if (packet.header.kind == PacketKind::revoke)
        Context::with_id(packet.header.context).revoke();
}

/// A turn that has served a receive ends at a message that has none yet. The program may be about to post that, and
/// the message is then copied once and not twice.
template <typename Sender>
[[gnu::always_inline]] inline bool drain(transport::shm::Reader& queue, Sender sender) {
    int packets = 0;
    for (bool keeps_early_messages = false; packets < packets_per_turn; ++packets) {
        const transport::shm::Slot* slot = queue.peek();
        if (!slot)
            break;
        const Packet packet = queue.packet_in(*slot);
        if (Peer* from = sender(packet.header.kind); !from) [[unlikely]] {
            deliver_late(packet);
        } else if (!is_envelope(packet.header.kind)) {
            deliver(*from, packet);
        } else if (!Receive::try_match(*from, packet)) {
            if (packets > 0 && !keeps_early_messages)
                break;
            keeps_early_messages = true;
            Receive::keep_early(*from, packet);
        }
        queue.pop(*slot);
    }
    return packets > 0;
}

bool drain_ring(Peer& from) {
    return drain(from.ring(), [&](PacketKind /*kind*/) { return &from; });
}

void close_ring(Peer& from, RingEnd end) {
    if (!from.ring().is_open())
        return;
    while (drain_ring(from)) {
    }
    Channel::get().free_ring(from, end);
    forget_parted_jobs_soon();
}

class NetworkRecipient final : public transport::Recipient {
    void deliver(ProcessName from, const Packet& packet) override {
        Peer& peer = Channel::get().peer(from);
        peer.count_received_packet();
        engine::deliver(peer, packet);
    }
    std::byte* landing_place(Header header, std::size_t bytes) override {
        return RendezvousReceive::landing_place(header, bytes);
    }
};

/// A deferred task may let other threads in, which change the list, so the search starts afresh after each.
bool run_deferred_tasks(bool is_in_background) {
    int ran = 0;
    bool needs_program = false;
    for (DeferredTask* task = deferred_tasks.front(); task && ran < packets_per_turn;) {
        if (!task->is_ready()) {
            task = DeferredTasks::next(*task);
        } else if (is_in_background && task->runner() == Runner::program_thread) {
            needs_program = true;
            task = DeferredTasks::next(*task);
        } else {
            deferred_tasks.erase(*task);
            task->run();
            ++ran;
            task = deferred_tasks.front();
        }
    }
    // A thread may have gone to sleep on what a deferred task has now finished, or on one that is left to it.
    if (needs_program || (ran > 0 && Call::is_threaded()))
        Channel::get().doorbell().ring();
    return ran > 0;
}

bool run_round(bool is_in_background) noexcept {
    try {
        Channel& channel = Channel::get();
        bool moved = drain(channel.inbox(), [&](PacketKind kind) { return channel.inbox_sender(kind); });
        for (Peer* peer : channel.ring_senders())
            moved |= peer->ring().peek() && drain_ring(*peer);
        if (transport::Network* network = channel.network()) {
            NetworkRecipient recipient;
            moved |= network->progress(recipient);
        }
        if (Peer::is_any_waiting())
            moved |= Peer::flush_all();
        if (!deferred_tasks.empty())
            moved |= run_deferred_tasks(is_in_background);
        return moved || (RendezvousReceive::is_any_unfinished() && RendezvousReceive::pull_from_absent_senders());
    } catch (const std::exception& error) {
        runtime::Job::current().abort(1, fmt::format("cannot go on moving messages: {}", error.what()));
    }
}

} // namespace

void schedule(DeferredTask& task) {
    deferred_tasks.push_back(task);
}

bool progress() noexcept {
    detail::calls_until_round = detail::calls_per_round;
    return run_round(false);
}

bool progress_in_background() noexcept {
    return run_round(true);
}

void detail::run_overdue_round() {
    calls_until_round = calls_per_round;
    if (is_running())
        poll_without_yield();
}

void read_last_packets(Peer& from) {
    close_ring(from, RingEnd::abandoned);
    if (NetworkRecipient recipient; from.is_on_network())
        Channel::get().network()->lose(from.name(), recipient);
}

bool owes_packets() {
    const transport::Network* network = Channel::get().network();
    return Peer::is_any_waiting() || (network && network->has_backlog());
}

bool is_at_rest() {
    for (const DeferredTask* task = deferred_tasks.front(); task; task = DeferredTasks::next(*task))
        if (!task->is_announced())
            return false;
    return !owes_packets();
}

} // namespace tutti::engine
