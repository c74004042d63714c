#include "engine/protocol/rendezvous_receive.hpp"

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "engine/channel.hpp"
#include "engine/progress/errand.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "os/cpu/cache.hpp"
#include "runtime/job.hpp"

#include <algorithm>

namespace tutti::engine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constinit Immortal<Pool<RendezvousReceive>> rendezvous_receives;
/// When progress first found nothing to do after the latest push; zero if it has not yet.
constinit Clock::time_point stalled_since;

/// Of all the rendezvous receives since there last were none.
constinit Count burst_bytes = 0;

/// Data that would push itself out of the cache before anyone read it is better stored straight to memory.
bool overflows_cache() {
    static const Count half_of_cache = os::last_level_cache_bytes() / 2;
    return burst_bytes >= (settings().uncached_bytes > 0 ? settings().uncached_bytes : half_of_cache);
}

bool has_stalled() {
    // When oversubscribed the sender is most likely waiting for its turn on a CPU.
    const std::chrono::microseconds patience = runtime::Job::current().is_oversubscribed() ? 2ms : 20us;
    const Clock::time_point now = Clock::now();
    if (stalled_since == Clock::time_point{})
        stalled_since = now;
    return now - stalled_since > patience;
}

} // namespace

constinit IntrusiveList<RendezvousReceive, &RendezvousReceive::link_> RendezvousReceive::pullable;

RendezvousReceive::RendezvousReceive(Receive& receive, Peer& from, const Notice& rts)
    : receive_(&receive), from_(from), token_(rendezvous_receives->insert(this)), bytes_(rts.bytes),
      address_(from.may_be_pulled() && place_for(0, bytes_) ? rts.address : 0) {
    if (pullable.empty())
        stalled_since = {};
    if (address_)
        pullable.push_back(*this);
    burst_bytes = (unfinished++ > 0 ? burst_bytes : 0) + bytes_;
}

void RendezvousReceive::start(Receive& receive, Peer& from, const Notice& rts) {
    if (from.name() == runtime::Job::current().self()) {
        Send::hand_over(rts.send_token, receive.payload());
        receive.finish();
        return;
    }
    RendezvousReceive* transfer = rts.bytes > 0 ? new RendezvousReceive(receive, from, rts) : nullptr;
    const std::uint64_t address = transfer ? transfer->take_invitation() : 0;
    from.notify({.kind = PacketKind::cts}, {0, rts.send_token, transfer ? transfer->token_ : 0, address});
    if (!transfer)
        receive.finish();
}

void RendezvousReceive::lose_all(const Peer& from) {
    for (Index token = 0; token < rendezvous_receives->end(); ++token) {
        if (RendezvousReceive* transfer = rendezvous_receives->find(token); transfer && &transfer->from_ == &from) {
            if (transfer->receive_)
                transfer->receive_->note_dead_rank(from.name());
            transfer->close();
        }
    }
}

std::uint64_t RendezvousReceive::take_invitation() {
    if (!is_running_errands() || !from_.may_be_pulled() || std::exchange(has_invited_, true))
        return 0;
    stop_pulling();
    return reinterpret_cast<std::uintptr_t>(place_for(0, bytes_));
}

RendezvousReceive& RendezvousReceive::with_token(Index token) {
    RendezvousReceive* transfer = rendezvous_receives->find(token);
    if (!transfer)
        fail(ErrorClass::intern, "a peer sent data for receive {}, which is not waiting for any", token);
    return *transfer;
}

std::byte* RendezvousReceive::place_for(Count offset, std::size_t bytes) const {
    std::byte* data = receive_ ? receive_->payload().contiguous_data() : nullptr;
    return data && std::cmp_less_equal(bytes, receive_->capacity() - offset) ? data + offset : nullptr;
}

std::byte* RendezvousReceive::landing_place(Header header, std::size_t bytes) {
    if (header.kind != PacketKind::data)
        return nullptr;
    const RendezvousReceive& transfer = with_token(header.tag);
    return transfer.place_for(transfer.pushed_, bytes);
}

void RendezvousReceive::store(std::span<const std::byte> piece) const {
    std::byte* place = place_for(pushed_, piece.size());
    if (!receive_ || place == piece.data())
        return;
    if (place && overflows_cache())
        os::copy_past_cache(place, piece);
    else
        receive_->payload().write_what_fits(pushed_, piece);
}

void RendezvousReceive::on_data(const Packet& packet) {
    RendezvousReceive& transfer = with_token(packet.header.tag);
    // Once pulling has finished the receive, its sender may have been forgotten.
    if (const std::uint64_t address = transfer.receive_ ? transfer.take_invitation() : 0)
        transfer.from_.notify({.kind = PacketKind::invite}, {0, 0, transfer.token_, address});
    transfer.store(packet.payload);
    transfer.advance(std::ssize(packet.payload));
}

void RendezvousReceive::on_placed(const Notice& notice) {
    if (!is_running_errands())
        Channel::get().doorbell().errands.is_computing.store(false, std::memory_order_relaxed);
    RendezvousReceive& transfer = with_token(notice.receive_token);
    if (notice.bytes < 0 || notice.bytes > transfer.bytes_ - transfer.pushed_)
        fail(ErrorClass::intern, "a peer says that it placed {} bytes of a message of {}", notice.bytes,
             transfer.bytes_);
    transfer.advance(notice.bytes);
}

void RendezvousReceive::advance(Count bytes) {
    pushed_ += bytes;
    stalled_since = {};
    if (pushed_ >= bytes_)
        close();
}

void RendezvousReceive::on_stopped(const Notice& notice) {
    with_token(notice.receive_token).close();
}

bool RendezvousReceive::pull_from_absent_senders() {
    return !pullable.empty() && !is_running_errands() && has_stalled() && pullable.front()->pull();
}

bool RendezvousReceive::pull() {
    if (pulled_ < bytes_) {
        const Count offset = std::max(pulled_, pushed_);
        const Count bytes = std::min(kernel_copy_bytes, bytes_ - offset);
        if (from_.try_pull(address_ + offset, std::span(place_for(offset, bytes), bytes)))
            pulled_ = offset + bytes;
        else
            stop_pulling();
        return true;
    }
    // The sender may reuse its buffer once it has pushed the last piece. If no such piece is in a queue, now that the
    // pulling is over, it had not.
    if (!Channel::get().inbox().is_inbox_drained())
        return false;
    from_.notify({.kind = PacketKind::pulled}, {.receive_token = token_});
    finish_receive();
    return true;
}

void RendezvousReceive::stop_pulling() {
    if (std::exchange(address_, 0))
        pullable.erase(*this);
}

void RendezvousReceive::finish_receive() {
    stop_pulling();
    --unfinished;
    std::exchange(receive_, nullptr)->finish();
}

void RendezvousReceive::close() {
    if (receive_)
        finish_receive();
    rendezvous_receives->erase(token_);
    delete this;
}

} // namespace tutti::engine
