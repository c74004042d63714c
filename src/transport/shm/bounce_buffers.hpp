#pragma once

#include "transport/shm/layout.hpp"

namespace tutti::transport::shm {

/// A few buffers that two processes trade: whoever is sent a payload in one keeps it for a payload of its own. A core
/// overwrites the lines that it has just read sooner than lines that the other core has, so traffic that goes both ways
/// gains about a fifth. Traffic one way soon runs out of bounce buffers, and goes on through its ring's data area.
class BounceBuffers {
public:
    static constexpr std::uint32_t count = RingOffer::bounce_buffer_count;
    static constexpr std::uint32_t capacity = RingOffer::bounce_buffer_bytes;

    constexpr BounceBuffers() = default;
    /// Starts with the upper or the lower half of those at `memory`.
    BounceBuffers(std::byte* memory, bool has_upper_half) : memory_(memory) {
        while (owned_ < count / 2)
            keep(owned_ + (has_upper_half ? count / 2 : 0));
    }

    bool has_one_for(std::size_t bytes) const { return owned_ > 0 && bytes <= largest_; }
    /// From now on they are only read.
    void retire() { largest_ = 0; }
    bool are_all_given_up() const { return memory_ && owned_ == 0; }
    /// The one that came last, whose lines are the likeliest to be in the cache.
    std::uint32_t give_up() { return stack_[--owned_]; }
    void keep(std::uint32_t buffer) { stack_[owned_++ % count] = static_cast<std::uint8_t>(buffer); }
    std::byte* at(std::uint32_t buffer) const { return memory_ + std::size_t{buffer % count} * capacity; }

private:
    std::byte* memory_ = nullptr;
    std::array<std::uint8_t, count> stack_{};
    std::uint32_t owned_ = 0;
    std::uint32_t largest_ = capacity;
};

} // namespace tutti::transport::shm
