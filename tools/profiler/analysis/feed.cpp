#include "profiler/analysis/feed.hpp"

#include "os/net/local_socket.hpp"

namespace tutti::profiler {

using profile::TraceBuffer;

bool Feed::listen() {
    std::string rings;
    os::Descriptor passed;
    const long count = os::receive_some(socket_, rings, passed);
    return passed && !trace_buffer_ ? attach(std::move(passed)) : count >= 0;
}

bool Feed::attach(os::Descriptor memory) try {
    if (!memory::SharedArena::is_arena(memory.get(), profile::trace_buffer_label))
        return false;
    memory_ = memory::SharedArena(std::move(memory)).map(memory::SharedArena::first_offset(), sizeof(TraceBuffer));
    trace_buffer_ = reinterpret_cast<TraceBuffer*>(memory_.data());
    std::tie(process_, track_) = analysis_.add_track(profile::Author(trace_buffer_->author));
    return true;
} catch (const Error&) {
    return false;
}

template <typename Change>
void Feed::update(Change change) {
    std::unique_lock lock(process_->mutex);
    change();
    if (!analysis_.trace())
        return;
    const TraceBatch batch = track_->take_batch();
    lock.unlock();
    analysis_.trace()(batch);
}

bool Feed::drain(const Stopwatch& stopwatch) try {
    // Pieces are small enough to give the writer room early.
    constexpr std::uint64_t piece = TraceBuffer::capacity / 16;
    const std::uint64_t written = track_ ? trace_buffer_->written.load(std::memory_order_acquire) : read_;
    if (written - read_ > TraceBuffer::capacity)
        fail(ErrorClass::other, "a trace buffer holds more than it can");
    while (read_ != written) {
        const std::uint64_t count = std::min(written - read_, piece - read_ % piece);
        const std::span events(&trace_buffer_->events[read_ % TraceBuffer::capacity], count);
        // A load would leave the writer a copy of each line. No prefetch takes such a line back, and on the next lap
        // each store would wait for the other core.
        for (profile::Event& event : events)
            event.is_read = 1;
        update([&] {
            track_->take(events, stopwatch);
            track_->figures.stalled = static_cast<Nanoseconds>(trace_buffer_->stalled_microseconds * microsecond);
            track_->figures.queued = static_cast<Nanoseconds>(trace_buffer_->queued_microseconds * microsecond);
        });
        trace_buffer_->read.store(read_ += count, std::memory_order_release);
    }
    return true;
} catch (const Error&) {
    const std::lock_guard lock(process_->mutex);
    process_->is_spoilt = true;
    track_ = nullptr;
    return false;
}

void Feed::close(const Stopwatch& stopwatch) {
    if (!drain(stopwatch) || !track_ || trace_buffer_->open_begin == 0)
        return;
    update([&] {
        track_->close(trace_buffer_->open_site, stopwatch.moment_of(trace_buffer_->open_begin),
                      stopwatch.moment_of(stopwatch.anchor_tick));
    });
}

} // namespace tutti::profiler
