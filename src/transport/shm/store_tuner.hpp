#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace tutti::transport::shm {

/// Chooses between plain and non-temporal stores for what a writer puts in a queue. A plain store first takes its line
/// from the reader's cache. Between cores that share no cache, that costs several times as much as a trip through
/// memory. Ranks move, and memory gets busy, so the choice is made again and again by timing a few packets.
class StoreTuner {
public:
    /// Below this, the fence after non-temporal stores costs more than they save.
    static constexpr std::size_t least_bytes = 2048;

    void copy(std::byte* to, std::span<const std::byte> from);

    bool is_in_trial() const { return packet_ >= trial_start && packet_ < trial_start + 2 * samples; }
    bool bypasses_cache() const { return is_in_trial() ? packet_ - trial_start >= samples : bypasses_cache_; }
    /// Follows each copy. `cost` counts in a trial, in any unit of time for each byte.
    void record(float cost);

private:
    static constexpr std::uint16_t period = 1024;
    /// The first packets find the lines as no later one will.
    static constexpr std::uint16_t trial_start = 8;
    static constexpr std::uint16_t samples = 5;

    std::uint16_t packet_ = 0;
    bool bypasses_cache_ = false;
    std::array<std::array<float, samples>, 2> costs_{};
};

} // namespace tutti::transport::shm
