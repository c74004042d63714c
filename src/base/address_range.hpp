#pragma once

#include <cstdint>

namespace tutti {

/// The addresses from `start` up to, but not including, `end`.
struct AddressRange {
    bool contains(const AddressRange& other) const { return start <= other.start && other.end <= end; }
    bool overlaps(const AddressRange& other) const { return start < other.end && other.start < end; }
    std::uintptr_t size() const { return end - start; }

    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
};

} // namespace tutti
