#pragma once

#include "engine/protocol/tuner.hpp"
#include "os/cpu/cache.hpp"
#include "vmpi/stream.hpp"

namespace tutti::vmpi {

/// Chooses how a writer fills the buffers that it shares with its reader. Plain stores take each line from the reader's
/// cache, which is slow where the two cores share none. Stores past the cache are then quicker, even with a copy. It
/// depends on what both do with the data too, so the stream as a whole is timed, for some laps of its buffers each way.
class BlockStores {
public:
    explicit BlockStores(const StreamTerms& terms)
        : overflows_cache_(terms.block_bytes * terms.credits >= os::last_level_cache_bytes()),
          is_tuned_(!overflows_cache_ && terms.block_bytes >= least_bytes),
          blocks_per_turn_(std::max(Count{2} * terms.credits, 256 * kib / terms.block_bytes)) {}

    bool bypass_cache() const { return is_tuned_ ? tuner_.next() != one_plain_copy : overflows_cache_; }

    void count_block(Count bytes) {
        bytes_ += bytes + 1;
        if (++blocks_ < blocks_per_turn_ || !is_tuned_)
            return;
        const Clock::time_point start = std::exchange(start_, Clock::now());
        tuner_.record(static_cast<double>((start_ - start).count()) / static_cast<double>(bytes_));
        blocks_ = bytes_ = 0;
    }

private:
    using Clock = std::chrono::steady_clock;

    /// Below this, the fence after stores past the cache costs more than they save.
    static constexpr Count least_bytes = 2 * kib;
    static constexpr engine::Method one_plain_copy = engine::Method::get;

    bool overflows_cache_;
    bool is_tuned_;
    Count blocks_per_turn_;
    engine::Tuner tuner_{engine::Tuner::Choice::least_work};
    Clock::time_point start_ = Clock::now();
    Count blocks_ = 0;
    Count bytes_ = 0;
};

} // namespace tutti::vmpi
