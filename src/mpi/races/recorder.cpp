#include "mpi/races/recorder.hpp"

#include "mpi/check/origins.hpp"

namespace tutti::mpi::races {

Recorder::Recorder(runtime::Job& job) : ring_(job.own_share(), job.own_share().slot_of(job.self().rank)) {}

std::uint64_t Recorder::site() {
    const check::Origin origin = check::Origin::here();
    const auto [known, is_new] = sites_.try_emplace({origin.call, origin.site}, sites_.size() + 1);
    if (is_new) {
        runtime::put_site(pending_, {origin.call, runtime::Site::of_call(origin.site)});
        publish();
    }
    return known->second;
}

void Recorder::note_outcome(std::span<const int> outcome) {
    const std::uint64_t call = site();
    end_misses();
    runtime::put_outcome(pending_, call, outcome);
    publish();
}

void Recorder::note_match(const runtime::Match& match) {
    put_match(pending_, match);
    publish();
}

void Recorder::note_cancellation(std::uint64_t transfer) {
    runtime::put_cancellation(pending_, transfer);
    publish();
}

void Recorder::note_finalize() {
    end_misses();
    runtime::put_finalize(pending_);
    publish();
}

void Recorder::end_misses() {
    if (misses_ > 0)
        runtime::put_misses(pending_, std::exchange(misses_, 0));
}

void Recorder::publish() {
    ring_.write(pending_);
    pending_.clear();
}

} // namespace tutti::mpi::races
