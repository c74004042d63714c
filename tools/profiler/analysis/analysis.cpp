#include "profiler/analysis/analysis.hpp"

namespace tutti::profiler {

Track* Analysis::add_track(profile::Author author) {
    const auto [process, parent_job, size] = author;
    const std::lock_guard listener(turnstile_);
    const std::lock_guard lock(mutex_);
    if (job_ == 0 && parent_job == 0 && size > 0 && size <= runtime::most_ranks) {
        job_ = process.job;
        state_.ranks = size;
    }
    if (process.job != job_ || process.rank < 0 || process.rank >= state_.ranks) {
        ++state_.strangers;
        return nullptr;
    }
    const int thread = threads_by_rank_[process.rank]++;
    return &state_.tracks.emplace_back(process.rank, thread, state_.ranks, stopwatch_, sites_, trace_);
}

void Analysis::update(Encounters& encounters, const std::function<void(Encounters&)>& change) {
    encounters.messages.clear();
    encounters.arrivals.clear();
    std::unique_lock listener(turnstile_);
    const std::shared_lock lock(mutex_);
    listener.unlock();
    change(encounters);
    const std::lock_guard turn(pairing_mutex_);
    for (auto& [channel, end] : encounters.messages)
        state_.late_senders.add(channel, std::move(end));
    for (const Arrival& arrival : encounters.arrivals)
        state_.late_arrivals.add(arrival);
}

void Analysis::inspect(const std::function<void(const State&)>& look) {
    const std::lock_guard listener(turnstile_);
    const std::lock_guard lock(mutex_);
    look(state_);
}

} // namespace tutti::profiler
