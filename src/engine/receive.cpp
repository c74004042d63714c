#include "engine/receive.hpp"

#include "base/settings.hpp"
#include "engine/inflow.hpp"
#include "engine/losses.hpp"
#include "engine/peer.hpp"
#include "engine/prefetch.hpp"

namespace tutti::engine {
namespace {

/// A sender's eager limit may differ from this process's, but not without bound.
constexpr Count largest_foreign_eager = 1024 * mib;
/// Beyond any address space in use, and small enough that the sizes of many can be added up.
constexpr Count largest_message = Count{1} << 48;

/// Of a message that takes more than one packet. Room is made at once for all of an eager one.
Notice opening_notice(const Peer& from, const Packet& packet) {
    const auto notice = packet.body<Notice>();
    const bool is_eager = !notice.send_token || notice.is_held_back();
    const Count most = is_eager ? std::max(largest_foreign_eager, settings().eager_limit) : largest_message;
    if (notice.bytes < 0 || notice.bytes > most)
        fail(ErrorClass::intern, "rank {} began a message of {} bytes", from.name().rank, notice.bytes);
    return notice;
}

Notice notice_in(const Peer& from, const Packet& packet) {
    return packet.header.kind == PacketKind::whole ? Notice{std::ssize(packet.payload)} : opening_notice(from, packet);
}

} // namespace

[[gnu::noinline]] void Receive::keep_early(Peer& from, const Packet& packet) {
    const Header& header = packet.header;
    const Notice notice = notice_in(from, packet);
    Lane& lane = lane_of(from, header.context);
    auto arrival =
        std::make_unique<Arrival>(lane, Envelope{from.name(), header.tag, header.digest, notice.bytes}, notice);
    if (header.kind == PacketKind::whole)
        arrival->append(packet.payload);
    else if (!notice.send_token && !arrival->is_whole())
        from.filling_arrival = arrival.get();
    lane.context.add_arrival(lane, std::move(arrival));
}

[[gnu::noinline]] void Receive::accept_opening(Peer& from, const Packet& packet) {
    const Notice notice = opening_notice(from, packet);
    envelope_.bytes = notice.bytes;
    if (notice.send_token)
        Inflow::start(*this, from, notice);
    else
        accept_eager(from, {});
}

[[gnu::noinline]] void Receive::accept(std::unique_ptr<Arrival> arrival) {
    envelope_ = arrival->envelope;
    if (arrival->lacks_data() && arrival->from.is_lost())
        lose(arrival->from.name());
    else if (arrival->prefetch)
        arrival->prefetch->pass_to(*this);
    else if (arrival->send_token)
        Inflow::start(*this, arrival->from, {envelope_.bytes, arrival->send_token, 0, arrival->address});
    else
        accept_eager(arrival->from, arrival->held());
}

void Receive::start(Peer& from, const Notice& announcement, const Payload& payload) {
    prepare(payload);
    envelope_ = {.source = from.name(), .bytes = announcement.bytes};
    Inflow::start(*this, from, announcement);
}

void Receive::finish_with(std::span<const std::byte> data) {
    store(data);
    finish();
}

void Receive::accept_eager(Peer& from, std::span<const std::byte> first_piece) {
    if (store(first_piece))
        finish();
    else
        from.filling_receive = this;
}

bool Receive::store(std::span<const std::byte> piece) {
    payload_.write_what_fits(arrived_, piece);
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

void Receive::on_withdraw(Peer& from, const Packet& packet) {
    const auto notice = packet.body<Notice>();
    // Closing a context that is not open yet would forget that it has been revoked.
    Context* context = &Context::with_id(packet.header.context);
    std::optional<OpenContext> visit;
    if (!context->is_revoked())
        visit.emplace(context->id());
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

void Receive::cancel_all(TagQueue& posted) {
    while (TagEntry* entry = posted.find(any_tag))
        static_cast<Receive*>(entry)->cancel();
}

void Receive::cancel() {
    if (queue_)
        lose({});
}

[[gnu::cold, gnu::noinline]] bool Receive::refuse(Context& context, Lane* from, int wanted_tag) {
    if (context.is_revoked())
        lose({});
    else if (from && is_lost(from->peer.name()) && !context.find_arrival(from, wanted_tag))
        lose(from->peer.name());
    return is_done();
}

void Receive::note_loss(ProcessName from) {
    if (queue_)
        std::exchange(queue_, nullptr)->erase(*this);
    envelope_ = {.source = from, .bytes = -1};
    cancelled_ = true;
}

void Receive::lose(ProcessName from) {
    note_loss(from);
    finish();
}

void Receive::lose_all(Lane& from) {
    while (TagEntry* entry = from.posted.find(any_tag))
        static_cast<Receive*>(entry)->lose(from.peer.name());
}

} // namespace tutti::engine
