#include "engine/peer.hpp"

#include "base/recycled.hpp"
#include "base/settings.hpp"
#include "engine/runtime.hpp"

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

/// A piece and the place that it is copied to both fit in the cache.
Count shm_fragment_bytes() {
    static const auto fitting = static_cast<Count>(std::bit_floor<std::uint64_t>(os::first_level_cache_bytes() / 2));
    const Count wanted = settings().shm_fragment > 0 ? settings().shm_fragment : fitting;
    return std::clamp<Count>(wanted, cache_line, transport::shm::Writer::max_payload);
}

} // namespace

Peer::Peer(Channel& channel, ProcessName name, transport::Transport& transport)
    : transport_(transport), endpoint_(transport.endpoint_to(name)),
      shm_(&transport == &channel.shm() ? &channel.shm().endpoint_to(name) : nullptr), channel_(channel),
      counters_(channel.counters()), congested_(shm_ ? shm_->doorbell().congested[channel.index()] : said_congested_),
      fragment_bytes_(shm_ ? shm_fragment_bytes() : endpoint_.capabilities().largest_packet),
      eager_limit_(settings().eager_limit), is_self_(name == channel.runtime().job().self()), name_(name) {
    if (shm_)
        shm_->user = this;
}

bool Peer::try_send_by_network(Header header, const Payload& payload, Count offset, Count bytes, Haste haste) {
    std::byte* data = payload.contiguous_data();
    if (!data && !endpoint_.has_room())
        return false;
    const std::span piece(data ? data + offset : channel_.pack_buffer(), bytes);
    if (!data)
        payload.read(offset, piece);
    return count_network_packet(endpoint_.send(header, piece, haste));
}

bool Peer::count_network_packet(Posted answer) {
    if (answer != Posted::done)
        return false;
    ++network_packets_sent_;
    channel_.runtime().count_network_packets(name_, 1);
    return true;
}

/// The receiver waits for the first piece, and the sender is idle during the last, so pieces are short where they take
/// long to pack. In a long message, or one of a stream, twice the size halves the handshakes and delays its start by
/// little.
Count Peer::piece_bytes(PacketKind kind, const Payload& payload) const {
    if (!shm_)
        return fragment_bytes_;
    Count most = payload.contiguous_data() ? fragment_bytes_ : fragment_bytes_ / 4;
    if (kind == PacketKind::data || payload.is_on_gpu() || (payload.contiguous_data() && shm_->writer().is_streaming()))
        most = std::min(2 * fragment_bytes_, endpoint_.capabilities().largest_packet);
    // Pieces are equal, so that each fits the lines of a bounce buffer that another has just been read from.
    const Count pieces = std::max<Count>(divide_rounding_up(payload.size(), most), 1);
    return std::min(most, round_up(divide_rounding_up(payload.size(), pieces), cache_line));
}

/// While long messages go both ways, each side reads a piece and writes one in turn. Neither then runs out of work, and
/// each writes to the bounce buffer that it has just read.
bool Peer::should_read_next(PacketKind kind) const {
    return kind == PacketKind::data && shm_ && shm_->ring().is_open() && shm_->ring().peek();
}

/// In shared memory the receiver copies one piece out while this copies the next in, so both cores work.
bool Peer::try_send_rest(Header header, const Payload& payload, Count& sent, Lap lap) {
    if (endpoint_.capabilities().largest_loan > 0 && header.kind == PacketKind::data && payload.contiguous_data())
        return lend_rest(header, std::span(payload.contiguous_data(), payload.size()), sent) == Posted::done;
    const Count piece = piece_bytes(header.kind, payload);
    while (sent < payload.size()) {
        const Count bytes = std::min(payload.size() - sent, piece);
        if (!try_send(header, payload, sent, bytes, lap))
            return false;
        sent += bytes;
        if (sent < payload.size() && should_read_next(header.kind))
            return false;
    }
    return true;
}

Posted Peer::lend_rest(Header header, std::span<const std::byte> payload, Count& sent) {
    while (sent < std::ssize(payload)) {
        const Count bytes = std::min(std::ssize(payload) - sent, endpoint_.capabilities().largest_loan);
        if (const Posted answer = endpoint_.lend(header, payload.subspan(sent, bytes)); !count_network_packet(answer))
            return answer;
        sent += bytes;
    }
    return endpoint_.has_room() ? Posted::done : Posted::retry;
}

void Peer::notify(Header header, const Notice& notice) {
    if (!is_lost_ && (queue_.has_any_in_order() || !try_send(header, notice)))
        queue_.send_in_order(*new QueuedNotice(header, notice));
}

void Peer::lose() {
    is_lost_ = true;
    // No message is small enough now, which keeps the fast path away at no cost to it.
    eager_limit_ = one_packet_limit_ = -1;
    write_off_packets();
    queue_.drop_all();
}

void Peer::count_network_packet_received() {
    ++network_packets_received_;
    channel_.runtime().count_network_packets(name_, -1);
}

void Peer::write_off_packets() {
    const std::uint64_t received = std::exchange(network_packets_received_, network_packets_sent_);
    channel_.runtime().count_network_packets(name_, static_cast<Count>(received - network_packets_sent_));
}

} // namespace tutti::engine
