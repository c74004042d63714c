#include "profiler/feed.hpp"

#include "os/local_socket.hpp"

namespace tutti::profiler {

using profile::Journal;

bool Feed::listen() {
    std::string bells;
    os::Descriptor passed;
    long count = 0;
    while ((count = os::receive_some(socket_, bells, passed)) > 0)
        if (passed && !journal_ && !attach(std::move(passed)))
            return false;
    return count == 0;
}

bool Feed::attach(os::Descriptor memory) try {
    if (!os::SharedArena::is_arena(memory.get(), profile::journal_label))
        return false;
    memory_ = os::SharedArena(std::move(memory)).map(os::SharedArena::first_offset(), sizeof(Journal));
    journal_ = reinterpret_cast<Journal*>(memory_.data());
    track_ = analysis_.add_track(*journal_);
    return track_ != nullptr;
} catch (const Error&) {
    return false;
}

bool Feed::drain(Encounters& scratch) try {
    // Pieces are small enough for what they yield to stay in the cache, and give the writer room early.
    constexpr std::uint64_t piece = Journal::capacity / 16;
    const std::uint64_t written = track_ ? journal_->written.load(std::memory_order_acquire) : read_;
    if (written - read_ > Journal::capacity)
        fail(ErrorClass::other, "the journal holds more than it can");
    while (read_ != written) {
        const std::uint64_t count = std::min(written - read_, piece - read_ % piece);
        analysis_.update(scratch, [&](Encounters& encounters) {
            track_->take({&journal_->events[read_ % Journal::capacity], count}, encounters);
            track_->stalled = static_cast<Nanoseconds>(journal_->stalled_microseconds * microsecond);
        });
        journal_->read.store(read_ += count, std::memory_order_release);
    }
    return true;
} catch (const Error&) {
    analysis_.note_spoilt_journal();
    track_ = nullptr;
    return false;
}

void Feed::close(Encounters& scratch) {
    if (drain(scratch) && track_)
        analysis_.update(scratch, [this](Encounters&) { track_->close(journal_->open); });
}

} // namespace tutti::profiler
