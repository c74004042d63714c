#include "vmpi/stream_protocol.hpp"

#include "os/system.hpp"
#include "runtime/job.hpp"

namespace tutti::vmpi {
namespace {

constexpr Count largest_block = 1024 * mib;
constexpr int most_credits = 65536;

memory::SharedArena& arena() {
    return runtime::Job::current().own_share().arena();
}

} // namespace

const StreamTerms& StreamTerms::checked() const {
    if (block_bytes < 1 || block_bytes > largest_block)
        fail(ErrorClass::arg, "a stream's blocks have room for 1 to {} bytes, not {}", largest_block, block_bytes);
    if (credits < 1 || credits > most_credits)
        fail(ErrorClass::arg, "a stream has from 1 to {} credits, not {}", most_credits, credits);
    return *this;
}

StreamLink::StreamLink(End end, ProcessName other, const StreamTerms& terms)
    : context_(terms.checked().id), queues_(context_->queues(other)), block_bytes_(terms.block_bytes),
      is_shared_(!queues_.peer.is_on_network() && other.job == runtime::Job::current().self().job),
      slots_(static_cast<std::size_t>(terms.credits)) {
    if (is_shared_ && end == End::reader)
        return;
    // Buffers start on cache lines, which makes the copies into and out of them quicker.
    const Count stride = round_up(block_bytes_, cache_line);
    const Count size = stride * terms.credits;
    std::byte* first = nullptr;
    if (is_shared_) {
        // The kernel would grant any amount of shared memory.
        if (static const Count most = os::memory_share(1); size > most)
            fail(ErrorClass::no_mem, "there is no memory for {} blocks of {} bytes", terms.credits, block_bytes_);
        shared_offset_ = arena().allocate(size);
        shared_memory_ = arena().map(shared_offset_, size);
        first = shared_memory_.data();
    } else {
        memory_ = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(size + cache_line));
        first = memory_.get() + -reinterpret_cast<std::uintptr_t>(memory_.get()) % std::size_t{cache_line};
    }
    for (Count start = 0; StreamSlot & slot : slots_) {
        slot.buffer = std::span(first + start, block_bytes_);
        slot.shared = {shared_offset_, size, std::exchange(start, start + stride)};
    }
}

engine::Payload StreamLink::message_of(StreamSlot& slot, Count bytes) const {
    slot.shared.bytes = bytes;
    return is_shared_ ? engine::Payload(&slot.shared, sizeof slot.shared) : engine::Payload(slot.buffer.data(), bytes);
}

std::span<const std::byte> StreamLink::block_in(const StreamSlot& slot) {
    const SharedBlock& shared = slot.shared;
    const Count bytes = is_shared_ ? shared.bytes : slot.receive.envelope().bytes;
    if (is_shared_ && !shared_memory_.data()) {
        shared_memory_ = arena().map(shared.offset, shared.size);
        shared_offset_ = shared.offset;
    }
    if (bytes > block_bytes_)
        fail(ErrorClass::truncate, "rank {} wrote a block of {} bytes, but the stream's reader has room for {}",
             other().rank, bytes, block_bytes_);
    return std::span(is_shared_ ? shared_memory_.data() + shared.start : slot.buffer.data(), bytes);
}

void StreamLink::discard_shared_buffers() {
    if (const memory::Mapping gone = std::exchange(shared_memory_, {}); gone.data())
        arena().discard(shared_offset_, gone.size());
}

bool StreamLink::try_retire() {
    parting_.receive.cancel();
    for (StreamSlot& slot : slots_)
        slot.receive.cancel();
    return parting_.is_idle() && std::ranges::all_of(slots_, &StreamSlot::is_idle);
}

} // namespace tutti::vmpi
