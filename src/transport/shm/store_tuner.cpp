#include "transport/shm/store_tuner.hpp"

#include "base/copy_bytes.hpp"
#include "os/cpu/cache.hpp"

#include <algorithm>
#include <chrono>

namespace tutti::transport::shm {
namespace {

/// The reader then fetches the lines from memory, which takes about twice as long as storing them there.
constexpr float handicap = 2.5;

} // namespace

void StoreTuner::copy(std::byte* to, std::span<const std::byte> from) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = is_in_trial() ? Clock::now() : Clock::time_point();
    if (bypasses_cache())
        os::copy_past_cache(to, from);
    else
        copy_bytes(to, from.data(), from.size());
    if (!is_in_trial())
        return record(0);
    os::drain_stores();
    record(std::chrono::duration<float, std::nano>(Clock::now() - start).count() / static_cast<float>(from.size()));
}

void StoreTuner::record(float cost) {
    if (is_in_trial())
        costs_[bypasses_cache()][(packet_ - trial_start) % samples] = cost;
    packet_ = (packet_ + 1) % period;
    if (packet_ != trial_start + 2 * samples)
        return;
    for (auto& costs : costs_)
        std::ranges::sort(costs);
    bypasses_cache_ = handicap * costs_[1][samples / 2] < costs_[0][samples / 2];
}

} // namespace tutti::transport::shm
