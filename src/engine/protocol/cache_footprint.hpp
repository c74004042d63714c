#pragma once

#include "base/numbers.hpp"

#include <cstddef>
#include <span>
#include <vector>

namespace tutti::engine {

/// Tells whether some buffers would push each other out of the cache before anyone read them. Their data is then better
/// stored straight to memory. A buffer that is filled again and again counts once.
class CacheFootprint {
public:
    void add(std::span<const std::byte> buffer);
    bool overflows_cache() const { return overflows_cache_; }
    void clear();

private:
    /// One for each distinct start.
    std::vector<std::span<const std::byte>> buffers_;
    Count bytes_ = 0;
    bool overflows_cache_ = false;
};

} // namespace tutti::engine
