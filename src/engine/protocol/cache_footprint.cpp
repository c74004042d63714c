#include "engine/protocol/cache_footprint.hpp"

#include "base/settings.hpp"
#include "os/cpu/cache.hpp"

#include <algorithm>

namespace tutti::engine {

void CacheFootprint::add(std::span<const std::byte> buffer) {
    // Bounds the search. A program that has more buffers than this in flight does not go round them.
    constexpr std::size_t most_remembered = 64;
    static const Count half_of_cache = os::last_level_cache_bytes() / 2;

    const auto known = std::ranges::find(buffers_, buffer.data(), &std::span<const std::byte>::data);
    if (known == buffers_.end()) {
        bytes_ += std::ssize(buffer);
        if (buffers_.size() < most_remembered)
            buffers_.push_back(buffer);
    } else if (buffer.size() > known->size()) {
        bytes_ += std::ssize(buffer) - std::ssize(std::exchange(*known, buffer));
    }
    overflows_cache_ = bytes_ >= (settings().uncached_bytes > 0 ? settings().uncached_bytes : half_of_cache);
}

void CacheFootprint::clear() {
    buffers_.clear();
    bytes_ = 0;
    overflows_cache_ = false;
}

} // namespace tutti::engine
