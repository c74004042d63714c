#pragma once

#include "runtime/record/event.hpp"
#include "runtime/record/event_ring.hpp"

#include <map>

namespace tutti::mpi::races {

/// Writes this rank's events.
class Recorder {
public:
    explicit Recorder(runtime::Job& job);

    /// The number of the present call's site.
    std::uint64_t site();
    void note_miss() { ++misses_; }
    void note_outcome(std::span<const int> outcome);
    void note_match(const runtime::Match& match);
    void note_cancellation(std::uint64_t transfer);
    void note_finalize();

private:
    void end_misses();
    void publish();

    runtime::EventRing ring_;
    std::string pending_;
    std::uint64_t misses_ = 0;
    std::map<std::pair<const char*, const void*>, std::uint64_t> sites_;
};

} // namespace tutti::mpi::races
