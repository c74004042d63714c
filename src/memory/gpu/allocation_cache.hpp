#pragma once

#include "base/process_name.hpp"
#include "memory/gpu/driver.hpp"

#include <algorithm>
#include <list>

namespace tutti::memory::gpu {

/// Keeps what is slow to make for an allocation, such as a mapping or a registration. That holds on to the memory after
/// its owner has freed it, so the cache is bounded, and drops what was used longest ago.
template <typename Value>
class AllocationCache {
public:
    static constexpr std::size_t most_entries = 64;
    static constexpr Count most_bytes = 1024 * mib;

    /// Null if `make` gives that. What is too large to keep ends with its last user.
    template <typename Make>
    std::shared_ptr<Value> find_or_make(ProcessName owner, const Allocation& allocation, Make make) {
        const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
            return entry.owner == owner && entry.id == allocation.id && entry.start == allocation.start;
        });
        if (found != entries_.end()) {
            entries_.splice(entries_.begin(), entries_, found);
            return found->value;
        }
        // These have been freed, and the driver may refuse their successor while they stay.
        entries_.remove_if([&](const Entry& entry) {
            return entry.owner == owner && entry.start < allocation.start + allocation.bytes &&
                   allocation.start < entry.start + entry.bytes;
        });
        if (allocation.bytes > most_bytes)
            return make();
        while (entries_.size() == most_entries || bytes() + allocation.bytes > most_bytes)
            entries_.pop_back();
        std::shared_ptr<Value> made = make();
        if (made)
            entries_.push_front({owner, allocation.id, allocation.start, allocation.bytes, made});
        return made;
    }

private:
    struct Entry {
        ProcessName owner;
        std::uint64_t id;
        std::uintptr_t start;
        Count bytes;
        std::shared_ptr<Value> value;
    };

    Count bytes() const {
        Count sum = 0;
        for (const Entry& entry : entries_)
            sum += entry.bytes;
        return sum;
    }

    std::list<Entry> entries_;
};

} // namespace tutti::memory::gpu
