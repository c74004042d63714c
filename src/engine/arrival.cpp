#include "engine/arrival.hpp"

#include "base/copy_bytes.hpp"
#include "engine/counters.hpp"
#include "engine/flow_control.hpp"
#include "engine/prefetch.hpp"

namespace tutti::engine {
namespace {

/// What malloc adds to a block, with its rounding.
constexpr Count block_overhead = 24;
/// Each of its two queues may have up to two hash buckets for it.
constexpr Count bucket_bytes = 4 * sizeof(ListLink<TagEntry>);
constexpr Count record_bytes = sizeof(Arrival) + block_overhead + bucket_bytes;

} // namespace

Arrival::Arrival(Lane& lane, const Envelope& envelope, const Notice& notice)
    : from(lane.peer), envelope(envelope), address(notice.address), send_token(notice.send_token),
      after_barrier(lane.barrier_heard), is_held_back_(notice.is_held_back()) {
    ++counters.messages_unexpected;
    LaneEntry::tag = ContextEntry::tag = envelope.tag;
    if (!send_token)
        allocate();
    if (is_held_back_)
        flow_control::add_held_back(*this);
    flow_control::account(from, record_bytes + large_bytes());
}

Arrival::~Arrival() {
    if (from.filling_arrival == this)
        from.filling_arrival = nullptr;
    if (prefetch)
        prefetch->forget_arrival();
    if (is_held_back_)
        flow_control::remove_held_back(*this);
    flow_control::account(from, -record_bytes - large_bytes());
}

void Arrival::make_room() {
    allocate();
    send_token = 0;
    is_held_back_ = false;
    flow_control::remove_held_back(*this);
    flow_control::account(from, large_bytes());
}

void Arrival::allocate() {
    if (std::cmp_greater(envelope.bytes, small_.size()))
        large_ = std::make_unique_for_overwrite<std::byte[]>(envelope.bytes);
}

Count Arrival::large_bytes() const {
    return large_ ? envelope.bytes + block_overhead : 0;
}

void Arrival::append(std::span<const std::byte> piece) {
    if (std::cmp_greater(piece.size(), envelope.bytes - arrived_))
        fail(ErrorClass::intern, "rank {} sent more than the {} bytes that it said", envelope.source.rank,
             envelope.bytes);
    copy_bytes((large_ ? large_.get() : small_.data()) + arrived_, piece.data(), piece.size());
    arrived_ += std::ssize(piece);
}

} // namespace tutti::engine
