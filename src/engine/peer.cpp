#include "engine/peer.hpp"

#include "base/recycled.hpp"
#include "base/settings.hpp"
#include "engine/runtime.hpp"
#include "transport/shm/pull.hpp"

#include <algorithm>
#include <bit>

namespace tutti::engine {
namespace {

class QueuedNotice final : public Outgoing, public Recycled {
public:
    QueuedNotice(Header header, const Notice& notice) : header_(header), notice_(notice) {}

    bool try_flush(Peer& peer) override { return peer.try_send(header_, notice_); }
    void flushed() override { delete this; }

private:
    Header header_;
    Notice notice_;
};

/// A ring between two jobs is closed one way at a time, which a reply slot would not survive.
transport::shm::ReplySlot::Role reply_slot_role(ProcessName self, ProcessName other) {
    using enum transport::shm::ReplySlot::Role;
    if (self.job != other.job || self == other)
        return none;
    return self < other ? leader : follower;
}

/// A piece and the place that it is copied to both fit in the cache.
Count shm_fragment_bytes() {
    static const auto fitting = static_cast<Count>(std::bit_floor<std::uint64_t>(os::first_level_cache_bytes() / 2));
    const Count wanted = settings().shm_fragment > 0 ? settings().shm_fragment : fitting;
    return std::clamp<Count>(wanted, cache_line, transport::shm::Writer::max_payload);
}

/// A line that has left its reader's cache by the time the writer comes round again is written sooner.
Count shm_ring_bytes() {
    static const Count outlasting = std::clamp(2 * os::second_level_cache_bytes(), 256 * kib, 2 * mib);
    const Count wanted = settings().shm_ring_bytes > 0 ? settings().shm_ring_bytes : outlasting;
    return static_cast<Count>(std::bit_ceil<std::uint64_t>(std::max(wanted, 128 * kib)));
}

transport::shm::Writer writer_to(const runtime::Job& job, ProcessName name, const transport::shm::Address& address) {
    // Processes that take turns on a CPU rarely meet in an inbox, and rings would only spread them over more cache.
    const int ring_limit = job.is_oversubscribed() ? 0 : static_cast<int>(settings().shm_rings);
    return {job.self(), address, ring_limit, shm_ring_bytes(), reply_slot_role(job.self(), name)};
}

} // namespace

Peer::Peer(Channel& channel, ProcessName name, const transport::shm::Address& address, transport::Link* link)
    : writer_(writer_to(channel.runtime().job(), name, address)), link_(link), channel_(channel),
      counters_(channel.counters()), congested_(link ? said_congested_ : address.doorbell->congested[channel.index()]),
      fragment_bytes_(link ? Count{transport::Link::max_payload} : shm_fragment_bytes()),
      eager_limit_(settings().eager_limit), name_(name) {}

bool Peer::try_send_by_link(Header header, const Payload& payload, Count offset, Count bytes, Haste haste) {
    if (!link_->has_room())
        return false;
    std::byte* data = payload.contiguous_data();
    const std::span piece(data ? data + offset : channel_.pack_buffer(), bytes);
    if (!data)
        payload.read(offset, piece);
    link_->send(header, piece, haste);
    ++link_packets_;
    channel_.runtime().count_network_packets(name_, 1);
    return true;
}

/// The receiver waits for the first piece, and the sender is idle during the last, so pieces are short where they take
/// long to pack. In a long message, or one of a stream, twice the size halves the handshakes and delays its start by
/// little.
Count Peer::piece_bytes(PacketKind kind, const Payload& payload) const {
    const Count longest = std::min<Count>(transport::shm::Writer::max_payload, transport::Link::max_payload);
    if (kind == PacketKind::data || (payload.contiguous_data() && writer_.is_streaming()))
        return std::min(2 * fragment_bytes_, longest);
    return link_ || payload.contiguous_data() ? fragment_bytes_ : fragment_bytes_ / 4;
}

/// In shared memory the receiver copies one piece out while this copies the next in, so both cores work.
bool Peer::try_send_rest(Header header, const Payload& payload, Count& sent) {
    const std::byte* lendable = link_ && header.kind == PacketKind::data ? payload.contiguous_data() : nullptr;
    const Count piece = piece_bytes(header.kind, payload);
    while (sent < payload.size()) {
        const Count bytes = std::min(payload.size() - sent, lendable ? Count{transport::Link::max_loan} : piece);
        if (lendable ? !link_->has_room() : !try_send(header, payload, sent, bytes))
            return false;
        if (lendable) {
            link_->lend(header, std::span(lendable + sent, bytes));
            ++link_packets_;
            channel_.runtime().count_network_packets(name_, 1);
        }
        sent += bytes;
    }
    return !lendable || link_->has_room();
}

void Peer::open_ring(const transport::shm::RingOffer& offer, memory::SharedArena& arena) {
    if (offer.data_bytes > UINT32_MAX || offer.data_bytes <= 0 || !std::has_single_bit<std::uint64_t>(offer.data_bytes))
        fail(ErrorClass::intern, "rank {} has offered a ring of {} bytes", name_.rank, offer.data_bytes);
    ring_memory_ = arena.map(offer.offset, offer.bytes());
    const transport::shm::QueueView view = offer.view(ring_memory_.data());
    ring_ = transport::shm::Reader(view, &writer_.doorbell(), writer_.reply_slot());
    writer_.reply_slot().note_read_ring(view);
    ring_offset_ = offer.offset;
}

void Peer::free_ring(memory::SharedArena& arena, RingEnd end) {
    // The ranks of a job that has lost its launcher count as lost while they are still being killed.
    if (end == RingEnd::abandoned && survives_failures())
        arena.release_pages(ring_offset_, ring_memory_.size());
    else
        arena.discard(ring_offset_, ring_memory_.size());
    writer_.reply_slot().close();
    ring_ = {};
    ring_memory_ = {};
}

bool Peer::try_close(bool has_ended) {
    return contexts == 0 && !is_listed_ && (has_ended || is_lost_ || writer_.try_close_ring());
}

void Peer::lose() {
    is_lost_ = true;
    // No message is small enough now, which keeps the fast path away at no cost to it.
    eager_limit_ = one_packet_limit_ = -1;
    may_be_pulled_ = false;
    write_off_packets();
    for (Queue* queue : {&in_order_, &background_}) {
        while (Outgoing* item = queue->front()) {
            queue->erase(*item);
            item->dropped();
        }
    }
}

void Peer::count_received_packet() {
    ++link_packets_received_;
    channel_.runtime().count_network_packets(name_, -1);
}

void Peer::write_off_packets() {
    const std::uint64_t received = std::exchange(link_packets_received_, link_packets_);
    channel_.runtime().count_network_packets(name_, static_cast<Count>(received - link_packets_));
}

void Peer::send_in_order(Outgoing& item) {
    if (is_lost_) [[unlikely]]
        item.dropped();
    else if (in_order_.empty() && item.try_flush(*this))
        item.flushed();
    else
        enqueue(in_order_, item);
}

void Peer::send_in_background(Outgoing& item) {
    enqueue(background_, item);
}

void Peer::notify(Header header, const Notice& notice) {
    if (!is_lost_ && (!in_order_.empty() || !try_send(header, notice)))
        enqueue(in_order_, *new QueuedNotice(header, notice));
}

bool Peer::try_pull(std::uint64_t address, std::span<std::byte> to) {
    may_be_pulled_ = may_be_pulled_ && transport::shm::try_pull(writer_.doorbell(), name_, address, to);
    return may_be_pulled_;
}

bool Peer::try_place(std::uint64_t address, std::span<std::byte> from) {
    may_be_pulled_ = may_be_pulled_ && transport::shm::try_place(writer_.doorbell(), name_, address, from);
    return may_be_pulled_;
}

bool Peer::has_news_for_transfers() {
    if (writer_.packets_sent() == packets_at_news_ ||
        !writer_.doorbell().has_transfers[channel_.index()].load(std::memory_order_relaxed))
        return false;
    packets_at_news_ = writer_.packets_sent();
    return true;
}

void Peer::enqueue(Queue& queue, Outgoing& item) {
    queue.push_back(item);
    if (!std::exchange(is_listed_, true))
        channel_.add_backlog(*this);
}

bool Peer::flush(Queue& queue) {
    while (Outgoing* item = queue.front()) {
        if (!item->try_flush(*this))
            return false;
        queue.erase(*item);
        item->flushed();
    }
    return true;
}

bool Peer::flush() {
    // An item that leaves may add another.
    is_listed_ = !flush(in_order_) || !flush(background_) || !in_order_.empty();
    return !is_listed_;
}

} // namespace tutti::engine
