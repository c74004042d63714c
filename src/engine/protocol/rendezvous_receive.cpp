#include "engine/protocol/rendezvous_receive.hpp"

#include "base/settings.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "engine/runtime.hpp"
#include "os/cpu/cache.hpp"

#include <algorithm>

namespace tutti::engine {

/// Data that would push itself out of the cache before anyone read it is better stored straight to memory.
bool RendezvousReceives::overflows_cache() const {
    static const Count half_of_cache = os::last_level_cache_bytes() / 2;
    return burst_bytes_ >= (settings().uncached_bytes > 0 ? settings().uncached_bytes : half_of_cache);
}

bool RendezvousReceives::has_stalled() {
    using namespace std::chrono_literals;
    // When oversubscribed the sender is most likely waiting for its turn on a CPU.
    const std::chrono::microseconds patience = channel_.runtime().job().is_oversubscribed() ? 2ms : 20us;
    const auto now = std::chrono::steady_clock::now();
    if (stalled_since_ == decltype(now){})
        stalled_since_ = now;
    return now - stalled_since_ > patience;
}

RendezvousReceive::RendezvousReceive(Receive& receive, Peer& from, const Notice& rts)
    : receive_(&receive), from_(from), all_(from.channel().rendezvous()), token_(all_.by_token_.insert(this)),
      bytes_(rts.bytes), address_(from.may_be_pulled() && place_for(0, bytes_) ? rts.address : 0) {
    if (all_.pullable_.empty())
        all_.stalled_since_ = {};
    if (address_)
        all_.pullable_.push_back(*this);
    all_.burst_bytes_ = (all_.unfinished_++ > 0 ? all_.burst_bytes_ : 0) + bytes_;
}

void RendezvousReceive::start(Receive& receive, Peer& from, const Notice& rts) {
    if (from.name() == from.channel().runtime().job().self()) {
        Send::hand_over(from.channel(), rts.send_token, receive.payload());
        receive.finish();
        return;
    }
    RendezvousReceive* transfer = rts.bytes > 0 ? new RendezvousReceive(receive, from, rts) : nullptr;
    const std::uint64_t address = transfer ? transfer->take_invitation() : 0;
    from.notify({.kind = PacketKind::cts}, {0, rts.send_token, transfer ? transfer->token_ : 0, address});
    if (!transfer)
        receive.finish();
}

void RendezvousReceives::lose_all(const Peer& from) {
    for (Index token = 0; token < by_token_.end(); ++token) {
        if (RendezvousReceive* transfer = by_token_.find(token); transfer && &transfer->from_ == &from) {
            if (transfer->receive_)
                transfer->receive_->note_dead_rank(from.name());
            transfer->close();
        }
    }
}

std::uint64_t RendezvousReceive::take_invitation() {
    if (!this_thread.is_background || !from_.may_be_pulled() || std::exchange(has_invited_, true))
        return 0;
    stop_pulling();
    return reinterpret_cast<std::uintptr_t>(place_for(0, bytes_));
}

RendezvousReceive& RendezvousReceives::with_token(Index token) {
    RendezvousReceive* transfer = by_token_.find(token);
    if (!transfer)
        fail(ErrorClass::intern, "a peer sent data for receive {}, which is not waiting for any", token);
    return *transfer;
}

std::byte* RendezvousReceive::place_for(Count offset, std::size_t bytes) const {
    std::byte* data = receive_ ? receive_->payload().contiguous_data() : nullptr;
    return data && std::cmp_less_equal(bytes, receive_->capacity() - offset) ? data + offset : nullptr;
}

std::byte* RendezvousReceives::landing_place(Header header, std::size_t bytes) {
    if (header.kind != PacketKind::data)
        return nullptr;
    const RendezvousReceive& transfer = with_token(header.tag);
    return transfer.place_for(transfer.pushed_, bytes);
}

void RendezvousReceive::store(std::span<const std::byte> piece) const {
    std::byte* place = place_for(pushed_, piece.size());
    if (!receive_ || place == piece.data())
        return;
    if (place && all_.overflows_cache())
        os::copy_past_cache(place, piece);
    else
        receive_->payload().write_what_fits(pushed_, piece);
}

void RendezvousReceives::on_data(const Packet& packet) {
    RendezvousReceive& transfer = with_token(packet.header.tag);
    // Once pulling has finished the receive, its sender may have been forgotten.
    if (const std::uint64_t address = transfer.receive_ ? transfer.take_invitation() : 0)
        transfer.from_.notify({.kind = PacketKind::invite}, {0, 0, transfer.token_, address});
    transfer.store(packet.payload);
    transfer.advance(std::ssize(packet.payload));
}

void RendezvousReceives::on_placed(const Notice& notice) {
    if (!this_thread.is_background)
        channel_.runtime().doorbell().is_computing.store(false, std::memory_order_relaxed);
    RendezvousReceive& transfer = with_token(notice.receive_token);
    if (notice.bytes < 0 || notice.bytes > transfer.bytes_ - transfer.pushed_)
        fail(ErrorClass::intern, "a peer says that it placed {} bytes of a message of {}", notice.bytes,
             transfer.bytes_);
    transfer.advance(notice.bytes);
}

void RendezvousReceive::advance(Count bytes) {
    pushed_ += bytes;
    all_.stalled_since_ = {};
    if (pushed_ >= bytes_)
        close();
}

void RendezvousReceives::on_stopped(const Notice& notice) {
    with_token(notice.receive_token).close();
}

bool RendezvousReceives::pull_from_absent_senders() {
    return !pullable_.empty() && !this_thread.is_background && has_stalled() && pullable_.front()->pull();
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
    if (!from_.channel().inbox().is_inbox_drained())
        return false;
    from_.notify({.kind = PacketKind::pulled}, {.receive_token = token_});
    finish_receive();
    return true;
}

void RendezvousReceive::stop_pulling() {
    if (std::exchange(address_, 0))
        all_.pullable_.erase(*this);
}

void RendezvousReceive::finish_receive() {
    stop_pulling();
    --all_.unfinished_;
    std::exchange(receive_, nullptr)->finish();
}

void RendezvousReceive::close() {
    if (receive_)
        finish_receive();
    all_.by_token_.erase(token_);
    delete this;
}

} // namespace tutti::engine
