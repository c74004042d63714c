#include "profiler/feed.hpp"

#include "os/local_socket.hpp"
#include "profile/courier.hpp"

namespace tutti::profiler {

using profile::Journal;

bool Feed::listen(Encounters& scratch) {
    // Other feeds get their turns, however fast parcels come.
    for (int reads = 0; reads < 256; ++reads) {
        os::Descriptor passed;
        if (const long count = os::receive_some(socket_, inbox_, passed); count <= 0)
            return count == 0;
        if (passed && !journal_ && !attach(std::move(passed)))
            return false;
        if (journal_)
            inbox_.clear();
        else if (!unpack_parcels(scratch))
            return false;
    }
    return true;
}

bool Feed::unpack_parcels(Encounters& scratch) try {
    for (profile::Parcel parcel; inbox_.size() >= sizeof parcel;) {
        inbox_.copy(reinterpret_cast<char*>(&parcel), sizeof parcel);
        if (parcel.label != profile::journal_label || parcel.events > Journal::capacity)
            return give_up();
        const std::size_t bytes = parcel.events * sizeof(profile::Event);
        if (inbox_.size() < sizeof parcel + bytes)
            break;
        if (!track_ && !(track_ = analysis_.add_track(parcel.author)))
            return false;
        std::vector<profile::Event> events(parcel.events);
        inbox_.copy(reinterpret_cast<char*>(events.data()), bytes, sizeof parcel);
        inbox_.erase(0, sizeof parcel + bytes);
        analysis_.update(scratch, [&](Encounters& encounters) {
            track_->stopwatch.follow(parcel.first, parcel.latest);
            track_->take(events, encounters);
            track_->stalled = static_cast<Nanoseconds>(parcel.stalled_microseconds * microsecond);
            track_->queued = static_cast<Nanoseconds>(parcel.queued_microseconds * microsecond);
        });
        open_ = parcel.open;
        if (parcel.wants_receipt)
            os::send_some(socket_, "!", {});
    }
    return true;
} catch (const Error&) {
    return give_up();
}

bool Feed::give_up() {
    analysis_.note_spoilt_journal();
    track_ = nullptr;
    return false;
}

bool Feed::attach(os::Descriptor memory) try {
    if (!os::SharedArena::is_arena(memory.get(), profile::journal_label))
        return false;
    memory_ = os::SharedArena(std::move(memory)).map(os::SharedArena::first_offset(), sizeof(Journal));
    journal_ = reinterpret_cast<Journal*>(memory_.data());
    track_ = analysis_.add_track(journal_->author);
    return track_ != nullptr;
} catch (const Error&) {
    return false;
}

bool Feed::drain(Encounters& scratch) try {
    // Pieces are small enough for what they yield to stay in the cache, and give the writer room early.
    constexpr std::uint64_t piece = Journal::capacity / 16;
    const std::uint64_t written = track_ && journal_ ? journal_->written.load(std::memory_order_acquire) : read_;
    if (written - read_ > Journal::capacity)
        return give_up();
    while (read_ != written) {
        const std::uint64_t count = std::min(written - read_, piece - read_ % piece);
        analysis_.update(scratch, [&](Encounters& encounters) {
            track_->take({&journal_->events[read_ % Journal::capacity], count}, encounters);
            track_->stalled = static_cast<Nanoseconds>(journal_->stalled_microseconds * microsecond);
            track_->queued = static_cast<Nanoseconds>(journal_->queued_microseconds * microsecond);
        });
        journal_->read.store(read_ += count, std::memory_order_release);
    }
    return true;
} catch (const Error&) {
    return give_up();
}

void Feed::close(Encounters& scratch) {
    if (drain(scratch) && track_)
        analysis_.update(scratch, [this](Encounters&) { track_->close(journal_ ? journal_->open : open_); });
}

} // namespace tutti::profiler
