#include "engine/progress.hpp"

#include "bootstrap/job.hpp"
#include "engine/agreement.hpp"
#include "engine/call.hpp"
#include "engine/endpoint.hpp"
#include "engine/inflow.hpp"
#include "engine/lifetime.hpp"
#include "engine/receive.hpp"
#include "engine/send.hpp"
#include "engine/tie.hpp"
#include "engine/wait.hpp"

namespace tutti::engine {
namespace {

/// Bounds one queue's turn, so that a fast sender starves neither the others nor the caller.
constexpr int packets_per_turn = 64;

using Chores = IntrusiveList<Chore, &Chore::link>;
Chores chores;

void close_ring(Peer& from, RingEnd end);

void deliver(Peer& from, const Packet& packet) {
    switch (packet.header.kind) {
    case PacketKind::whole:
    case PacketKind::begin:
    case PacketKind::announce:
        if (!Receive::try_match(from, packet))
            Receive::keep_early(from, packet);
        return;
    case PacketKind::more:
        return Receive::on_more(from, packet);
    case PacketKind::data:
        return Inflow::on_data(packet);
    case PacketKind::placed:
        return Inflow::on_placed(packet.body<Notice>());
    case PacketKind::pulled:
        return Send::on_pulled(from, packet.body<Notice>());
    case PacketKind::stopped:
        return Inflow::on_stopped(packet.body<Notice>());
    case PacketKind::withdraw:
        return Receive::on_withdraw(from, packet);
    case PacketKind::clear:
        return Send::on_clear(packet.body<Notice>());
    case PacketKind::invite:
        return Send::on_invite(from, packet.body<Notice>());
    case PacketKind::withdrawn:
        return Send::on_withdrawn(packet.body<Notice>());
    case PacketKind::revoke:
        return Context::with_id(packet.header.context).revoke();
    case PacketKind::agreement:
        return Agreement::on_packet(from, packet);
    case PacketKind::barrier_passed:
        Context::with_id(packet.header.context).lane(from.name()).barrier_heard = packet.header.tag;
        return;
    case PacketKind::congestion:
        return from.set_congested(packet.header.tag != 0);
    case PacketKind::ring_opened:
        if (from.is_on_network())
            break;
        return Endpoint::get().accept_ring(from, packet.body<transport::shm::RingOffer>());
    case PacketKind::ring_closed:
        return close_ring(from, RingEnd::closed);
    }
    fail(ErrorClass::intern, "rank {} sent a packet of unknown kind", from.name().rank);
}

/// For a packet whose sender has been forgotten. An inflow may still be waiting for its end.
void deliver_late(const Packet& packet) {
    if (packet.header.kind == PacketKind::data)
        Inflow::on_data(packet);
    else if (packet.header.kind == PacketKind::stopped)
        Inflow::on_stopped(packet.body<Notice>());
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
    Endpoint::get().free_ring(from, end);
    forget_parted_jobs_soon();
}

class NetworkRecipient final : public transport::Recipient {
    void deliver(ProcessName from, const Packet& packet) override {
        Peer& peer = Endpoint::get().peer(from);
        peer.count_received_packet();
        engine::deliver(peer, packet);
    }
    std::byte* landing_place(Header header, std::size_t bytes) override { return Inflow::landing_place(header, bytes); }
};

/// A chore may let other threads in, which change the list, so the search starts afresh after each.
bool run_chores(bool is_in_background) {
    int ran = 0;
    bool needs_program = false;
    for (Chore* chore = chores.front(); chore && ran < packets_per_turn;) {
        if (!chore->is_ready()) {
            chore = Chores::next(*chore);
        } else if (is_in_background && chore->runner() == Runner::program_thread) {
            needs_program = true;
            chore = Chores::next(*chore);
        } else {
            chores.erase(*chore);
            chore->run();
            ++ran;
            chore = chores.front();
        }
    }
    // A thread may have gone to sleep on what a chore has now finished, or on one that is left to it.
    if (needs_program || (ran > 0 && Call::is_threaded()))
        Endpoint::get().doorbell().ring();
    return ran > 0;
}

bool run_round(bool is_in_background) noexcept {
    try {
        Endpoint& endpoint = Endpoint::get();
        bool moved = drain(endpoint.inbox(), [&](PacketKind kind) { return endpoint.inbox_sender(kind); });
        for (Peer* peer : endpoint.ring_senders())
            moved |= peer->ring().peek() && drain_ring(*peer);
        if (transport::Network* network = endpoint.network()) {
            NetworkRecipient recipient;
            moved |= network->progress(recipient);
        }
        if (Peer::is_any_waiting())
            moved |= Peer::flush_all();
        if (!chores.empty())
            moved |= run_chores(is_in_background);
        return moved || (Inflow::is_any_unfinished() && Inflow::pull_from_absent_senders());
    } catch (const std::exception& error) {
        bootstrap::Job::current().abort(1, fmt::format("cannot go on moving messages: {}", error.what()));
    }
}

} // namespace

void schedule(Chore& chore) {
    chores.push_back(chore);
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
        Endpoint::get().network()->lose(from.name(), recipient);
}

bool owes_packets() {
    const transport::Network* network = Endpoint::get().network();
    return Peer::is_any_waiting() || (network && network->has_backlog());
}

bool is_at_rest() {
    for (const Chore* chore = chores.front(); chore; chore = Chores::next(*chore))
        if (!chore->is_announced())
            return false;
    return !owes_packets();
}

} // namespace tutti::engine
