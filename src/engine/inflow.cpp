#include "engine/inflow.hpp"

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "bootstrap/job.hpp"
#include "engine/endpoint.hpp"
#include "engine/errand.hpp"
#include "engine/receive.hpp"
#include "engine/send.hpp"
#include "os/cache.hpp"

#include <algorithm>

namespace tutti::engine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constinit Immortal<Pool<Inflow>> inflows;
/// When progress first found nothing to do after the latest push; zero if it has not yet.
constinit Clock::time_point stalled_since;

/// Of all the inflows since there last were none.
constinit Count burst_bytes = 0;

/// Data that would push itself out of the cache before anyone read it is better stored straight to memory.
bool overflows_cache() {
    static const Count half_of_cache = os::last_level_cache_bytes() / 2;
    return burst_bytes >= (settings().uncached_bytes > 0 ? settings().uncached_bytes : half_of_cache);
}

bool has_stalled() {
    // In a crowd the sender is most likely waiting for its turn on a CPU.
    const std::chrono::microseconds patience = bootstrap::Job::current().is_crowded() ? 2ms : 20us;
    const Clock::time_point now = Clock::now();
    if (stalled_since == Clock::time_point{})
        stalled_since = now;
    return now - stalled_since > patience;
}

} // namespace

constinit IntrusiveList<Inflow, &Inflow::link_> Inflow::pullable;

Inflow::Inflow(Receive& receive, Peer& from, const Notice& announcement)
    : receive_(&receive), from_(from), token_(inflows->insert(this)), bytes_(announcement.bytes),
      address_(from.may_be_pulled() && place_for(0, bytes_) ? announcement.address : 0) {
    if (pullable.empty())
        stalled_since = {};
    if (address_)
        pullable.push_back(*this);
    burst_bytes = (unfinished++ > 0 ? burst_bytes : 0) + bytes_;
}

void Inflow::start(Receive& receive, Peer& from, const Notice& announcement) {
    if (from.name() == bootstrap::Job::current().self()) {
        Send::hand_over(announcement.send_token, receive.payload());
        receive.finish();
        return;
    }
    Inflow* inflow = announcement.bytes > 0 ? new Inflow(receive, from, announcement) : nullptr;
    const std::uint64_t address = inflow ? inflow->take_invitation() : 0;
    from.notify({.kind = PacketKind::clear}, {0, announcement.send_token, inflow ? inflow->token_ : 0, address});
    if (!inflow)
        receive.finish();
}

void Inflow::lose_all(const Peer& from) {
    for (Index token = 0; token < inflows->end(); ++token) {
        if (Inflow* inflow = inflows->find(token); inflow && &inflow->from_ == &from) {
            if (inflow->receive_)
                inflow->receive_->note_loss(from.name());
            inflow->close();
        }
    }
}

std::uint64_t Inflow::take_invitation() {
    if (!is_running_errands() || !from_.may_be_pulled() || std::exchange(has_invited_, true))
        return 0;
    stop_pulling();
    return reinterpret_cast<std::uintptr_t>(place_for(0, bytes_));
}

Inflow& Inflow::with_token(Index token) {
    Inflow* inflow = inflows->find(token);
    if (!inflow)
        fail(ErrorClass::intern, "a peer sent data for receive {}, which is not waiting for any", token);
    return *inflow;
}

std::byte* Inflow::place_for(Count offset, std::size_t bytes) const {
    std::byte* data = receive_ ? receive_->payload().contiguous_data() : nullptr;
    return data && std::cmp_less_equal(bytes, receive_->capacity() - offset) ? data + offset : nullptr;
}

std::byte* Inflow::landing_place(Header header, std::size_t bytes) {
    if (header.kind != PacketKind::data)
        return nullptr;
    const Inflow& inflow = with_token(header.tag);
    return inflow.place_for(inflow.pushed_, bytes);
}

void Inflow::store(std::span<const std::byte> piece) const {
    std::byte* place = place_for(pushed_, piece.size());
    if (!receive_ || place == piece.data())
        return;
    if (place && overflows_cache())
        os::copy_past_cache(place, piece);
    else
        receive_->payload().write_what_fits(pushed_, piece);
}

void Inflow::on_data(const Packet& packet) {
    Inflow& inflow = with_token(packet.header.tag);
    // Once pulling has finished the receive, its sender may have been forgotten.
    if (const std::uint64_t address = inflow.receive_ ? inflow.take_invitation() : 0)
        inflow.from_.notify({.kind = PacketKind::invite}, {0, 0, inflow.token_, address});
    inflow.store(packet.payload);
    inflow.advance(std::ssize(packet.payload));
}

void Inflow::on_placed(const Notice& notice) {
    if (!is_running_errands())
        Endpoint::get().doorbell().errands.is_computing.store(false, std::memory_order_relaxed);
    Inflow& inflow = with_token(notice.receive_token);
    if (notice.bytes < 0 || notice.bytes > inflow.bytes_ - inflow.pushed_)
        fail(ErrorClass::intern, "a peer says that it placed {} bytes of a message of {}", notice.bytes, inflow.bytes_);
    inflow.advance(notice.bytes);
}

void Inflow::advance(Count bytes) {
    pushed_ += bytes;
    stalled_since = {};
    if (pushed_ >= bytes_)
        close();
}

void Inflow::on_stopped(const Notice& notice) {
    with_token(notice.receive_token).close();
}

bool Inflow::pull_from_absent_senders() {
    return !pullable.empty() && !is_running_errands() && has_stalled() && pullable.front()->pull();
}

bool Inflow::pull() {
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
    if (!Endpoint::get().inbox().is_inbox_drained())
        return false;
    from_.notify({.kind = PacketKind::pulled}, {.receive_token = token_});
    finish_receive();
    return true;
}

void Inflow::stop_pulling() {
    if (std::exchange(address_, 0))
        pullable.erase(*this);
}

void Inflow::finish_receive() {
    stop_pulling();
    --unfinished;
    std::exchange(receive_, nullptr)->finish();
}

void Inflow::close() {
    if (receive_)
        finish_receive();
    inflows->erase(token_);
    delete this;
}

} // namespace tutti::engine
