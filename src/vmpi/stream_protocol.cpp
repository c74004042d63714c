#include "vmpi/stream_protocol.hpp"

namespace tutti::vmpi {
namespace {

constexpr Count largest_block = 1024 * mib;
constexpr int most_credits = 65536;

} // namespace

const StreamTerms& StreamTerms::checked() const {
    if (block_bytes < 1 || block_bytes > largest_block)
        fail(ErrorClass::arg, "a stream's blocks have room for 1 to {} bytes, not {}", largest_block, block_bytes);
    if (credits < 1 || credits > most_credits)
        fail(ErrorClass::arg, "a stream has from 1 to {} credits, not {}", most_credits, credits);
    return *this;
}

StreamLink::StreamLink(ProcessName other, const StreamTerms& terms)
    : context_(terms.checked().id), queues_(context_->queues(other)), slots_(static_cast<std::size_t>(terms.credits)) {
    // Buffers start on cache lines, which makes the copies into and out of them quicker.
    const auto bytes = static_cast<std::size_t>(terms.block_bytes);
    const std::size_t line = cache_line;
    const auto stride = static_cast<std::size_t>(round_up(terms.block_bytes, cache_line));
    memory_ = std::make_unique_for_overwrite<std::byte[]>(stride * slots_.size() + line);
    std::byte* place = memory_.get() + -reinterpret_cast<std::uintptr_t>(memory_.get()) % line;
    for (StreamSlot& slot : slots_)
        slot.buffer = {std::exchange(place, place + stride), bytes};
}

bool StreamLink::try_retire() {
    parting_.receive.cancel();
    for (StreamSlot& slot : slots_)
        slot.receive.cancel();
    return parting_.is_idle() && std::ranges::all_of(slots_, &StreamSlot::is_idle);
}

} // namespace tutti::vmpi
