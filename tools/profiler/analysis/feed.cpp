#include "profiler/analysis/feed.hpp"

#include "os/net/local_socket.hpp"
#include "profile/event_forwarder.hpp"

namespace tutti::profiler {

using profile::TraceBuffer;

bool Feed::listen(Encounters& scratch) {
    // Other feeds get their turns, however fast batches come.
    for (int reads = 0; reads < 256; ++reads) {
        os::Descriptor passed;
        if (const long count = os::receive_some(socket_, inbox_, passed); count <= 0)
            return count == 0;
        if (passed && !trace_buffer_ && !attach(std::move(passed)))
            return false;
        if (trace_buffer_)
            inbox_.clear();
        else if (!unpack_batches(scratch))
            return false;
    }
    return true;
}

bool Feed::unpack_batches(Encounters& scratch) try {
    for (profile::EventBatch batch; inbox_.size() >= sizeof batch;) {
        inbox_.copy(reinterpret_cast<char*>(&batch), sizeof batch);
        if (batch.label != profile::trace_buffer_label || batch.events > TraceBuffer::capacity)
            return give_up();
        const std::size_t bytes = batch.events * sizeof(profile::Event);
        if (inbox_.size() < sizeof batch + bytes)
            break;
        if (!track_ && !(track_ = analysis_.add_track(batch.author)))
            return false;
        std::vector<profile::Event> events(batch.events);
        inbox_.copy(reinterpret_cast<char*>(events.data()), bytes, sizeof batch);
        inbox_.erase(0, sizeof batch + bytes);
        analysis_.update(scratch, [&](Encounters& encounters) {
            track_->stopwatch.follow(batch.first, batch.latest);
            track_->take(events, encounters);
            track_->stalled = static_cast<Nanoseconds>(batch.stalled_microseconds * microsecond);
            track_->queued = static_cast<Nanoseconds>(batch.queued_microseconds * microsecond);
        });
        open_ = batch.open;
        if (batch.wants_receipt)
            os::send_some(socket_, "!", {});
    }
    return true;
} catch (const Error&) {
    return give_up();
}

bool Feed::give_up() {
    analysis_.note_spoilt_trace_buffer();
    track_ = nullptr;
    return false;
}

bool Feed::attach(os::Descriptor memory) try {
    if (!memory::SharedArena::is_arena(memory.get(), profile::trace_buffer_label))
        return false;
    memory_ = memory::SharedArena(std::move(memory)).map(memory::SharedArena::first_offset(), sizeof(TraceBuffer));
    trace_buffer_ = reinterpret_cast<TraceBuffer*>(memory_.data());
    track_ = analysis_.add_track(trace_buffer_->author);
    return track_ != nullptr;
} catch (const Error&) {
    return false;
}

bool Feed::drain(Encounters& scratch) try {
    // Pieces are small enough for what they yield to stay in the cache, and give the writer room early.
    constexpr std::uint64_t piece = TraceBuffer::capacity / 16;
    const std::uint64_t written =
        track_ && trace_buffer_ ? trace_buffer_->written.load(std::memory_order_acquire) : read_;
    if (written - read_ > TraceBuffer::capacity)
        return give_up();
    while (read_ != written) {
        const std::uint64_t count = std::min(written - read_, piece - read_ % piece);
        analysis_.update(scratch, [&](Encounters& encounters) {
            track_->take({&trace_buffer_->events[read_ % TraceBuffer::capacity], count}, encounters);
            track_->stalled = static_cast<Nanoseconds>(trace_buffer_->stalled_microseconds * microsecond);
            track_->queued = static_cast<Nanoseconds>(trace_buffer_->queued_microseconds * microsecond);
        });
        trace_buffer_->read.store(read_ += count, std::memory_order_release);
    }
    return true;
} catch (const Error&) {
    return give_up();
}

void Feed::close(Encounters& scratch) {
    if (drain(scratch) && track_)
        analysis_.update(scratch, [this](Encounters&) { track_->close(trace_buffer_ ? trace_buffer_->open : open_); });
}

} // namespace tutti::profiler
