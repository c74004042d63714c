#include "engine/receive.hpp"

#include "base/immortal.hpp"
#include "bootstrap/job.hpp"
#include "engine/send.hpp"

#include <algorithm>

namespace tutti::engine {
namespace {

constinit Immortal<Pool<Receive>> awaiting_data;

Receive& awaiting(Header data) {
    Receive* receive = awaiting_data->find(data.tag);
    if (!receive)
        fail(ErrorClass::intern, "a peer sent data for receive {}, which is not waiting for any", data.tag);
    return *receive;
}

Lane& lane_of(Peer& from, ContextId id) {
    if (!from.recent_lane || from.recent_lane->id != id)
        from.recent_lane = &Context::with_id(id).lane(from.name());
    return *from.recent_lane;
}

[[gnu::noinline]] void keep_for_later(Lane& lane, const Envelope& envelope, Index send_token,
                                      std::span<const std::byte> first_piece) {
    auto arrival = std::make_unique<Arrival>(lane.peer, envelope, send_token);
    if (!send_token) {
        arrival->append(first_piece);
        if (!arrival->is_whole())
            lane.peer.filling_arrival = arrival.get();
    }
    lane.context.add_arrival(lane, std::move(arrival));
}

} // namespace

bool Receive::is_any_awaiting_data() {
    return !awaiting_data->empty();
}

Receive* Receive::take_posted(Lane& lane, int tag) {
    TagEntry* entry = TagQueue::older(lane.posted.find(tag), lane.context.posted_for_any().find(tag));
    if (!entry)
        return nullptr;
    auto* receive = static_cast<Receive*>(entry);
    std::exchange(receive->queue_, nullptr)->erase(*entry);
    return receive;
}

void Receive::on_envelope(Peer& from, const Packet& packet) {
    const Header& header = packet.header;
    const bool is_whole = header.kind == PacketKind::whole;
    const Notice notice = is_whole ? Notice{std::ssize(packet.payload)} : packet.body<Notice>();
    const std::span<const std::byte> first_piece = packet.payload.first(is_whole ? packet.payload.size() : 0);
    const Envelope envelope{from.name(), header.tag, header.digest, notice.bytes};

    Lane& lane = lane_of(from, header.context);
    Receive* receive = take_posted(lane, header.tag);
    if (!receive) {
        keep_for_later(lane, envelope, notice.send_token, first_piece);
        return;
    }
    receive->envelope_ = envelope;
    if (notice.send_token)
        receive->accept_announced(from, notice.send_token);
    else
        receive->accept_eager(from, first_piece);
}

void Receive::accept(std::unique_ptr<Arrival> arrival) {
    envelope_ = arrival->envelope;
    if (arrival->send_token)
        accept_announced(arrival->from, arrival->send_token);
    else
        accept_eager(arrival->from, arrival->held());
}

void Receive::accept_eager(Peer& from, std::span<const std::byte> first_piece) {
    if (store(first_piece))
        finish();
    else
        from.filling_receive = this;
}

void Receive::accept_announced(Peer& from, Index send_token) {
    if (from.name() == bootstrap::Job::current().self()) {
        Send::hand_over(send_token, payload_);
        finish();
        return;
    }
    const bool is_empty = envelope_.bytes == 0;
    from.notify({.kind = PacketKind::clear}, {0, send_token, is_empty ? 0 : awaiting_data->insert(this)});
    if (is_empty)
        finish();
}

bool Receive::store(std::span<const std::byte> piece) {
    if (const Count room = payload_.size() - arrived_; room > 0)
        payload_.write(arrived_, piece.first(std::min<std::size_t>(piece.size(), room)));
    arrived_ += std::ssize(piece);
    return arrived_ >= envelope_.bytes;
}

void Receive::on_more(Peer& from, const Packet& packet) {
    if (from.filling_receive) {
        if (from.filling_receive->store(packet.payload))
            std::exchange(from.filling_receive, nullptr)->finish();
    } else if (from.filling_arrival) {
        from.filling_arrival->append(packet.payload);
        if (from.filling_arrival->is_whole())
            from.filling_arrival = nullptr;
    }
}

std::byte* Receive::landing_place(Header header, std::size_t bytes) {
    if (header.kind != PacketKind::data)
        return nullptr;
    const Receive& receive = awaiting(header);
    std::byte* data = receive.payload_.contiguous_data();
    return data && std::cmp_less_equal(bytes, receive.capacity() - receive.arrived_) ? data + receive.arrived_
                                                                                     : nullptr;
}

void Receive::on_data(const Packet& packet) {
    Receive& receive = awaiting(packet.header);
    const bool has_landed = packet.payload.data() == landing_place(packet.header, packet.payload.size());
    if (has_landed)
        receive.arrived_ += std::ssize(packet.payload);
    if (receive.store(packet.payload.first(has_landed ? 0 : packet.payload.size()))) {
        awaiting_data->erase(packet.header.tag);
        receive.finish();
    }
}

void Receive::on_withdraw(Peer& from, const Packet& packet) {
    const auto notice = packet.body<Notice>();
    const OpenContext context(packet.header.context);
    Arrival* found = nullptr;
    context->lane(from.name()).arrived.for_each([&](TagEntry& entry) {
        auto& arrival = static_cast<Arrival&>(static_cast<LaneEntry&>(entry));
        if (arrival.send_token == notice.send_token)
            found = &arrival;
    });
    if (!found)
        return;
    context->take_arrival(*found);
    from.notify({.kind = PacketKind::withdrawn}, notice);
}

void Receive::cancel() {
    if (!queue_)
        return;
    std::exchange(queue_, nullptr)->erase(*this);
    envelope_ = {};
    cancelled_ = true;
    finish();
}

} // namespace tutti::engine
