#include "memory/gpu/block.hpp"

#include <algorithm>
#include <bit>

namespace tutti::memory::gpu {

struct Block::Pool {
    static constexpr Count smallest_block = 64 * kib;
    static constexpr Count most_of_each_kind = 256 * mib;

    struct OfKind {
        Count bytes = 0;
        std::multimap<Count, std::byte*> idle_by_size;
    };

    std::mutex mutex;
    std::map<Kind, OfKind> kinds;
};

Block::Block(const Device& device, Kind kind, Count bytes) : pool_(Context(device).state<Pool>()), kind_(kind) {
    const std::lock_guard lock(pool_.mutex);
    Pool::OfKind& blocks = pool_.kinds[kind];
    if (const auto idle = blocks.idle_by_size.lower_bound(bytes); idle != blocks.idle_by_size.end()) {
        std::tie(bytes_, data_) = *idle;
        blocks.idle_by_size.erase(idle);
        return;
    }
    bytes_ = static_cast<Count>(std::bit_ceil<std::uint64_t>(std::max(bytes, Pool::smallest_block)));
    if (bytes_ > Pool::most_of_each_kind - blocks.bytes)
        return;
    const OnDevice driver(device);
    if (void* made = nullptr; kind == Kind::pinned
                                  ? driver->allocate_pinned.try_call(&made, bytes_, driver->pinning_flags())
                                  : driver->allocate.try_call(&made, bytes_)) {
        data_ = static_cast<std::byte*>(made);
        blocks.bytes += bytes_;
    }
}

Block::~Block() {
    const std::lock_guard lock(pool_.mutex);
    if (data_)
        pool_.kinds[kind_].idle_by_size.emplace(bytes_, data_);
}

} // namespace tutti::memory::gpu
