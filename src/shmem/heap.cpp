#include "shmem/heap.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace tutti::shmem {
namespace {

constexpr int offset_bits = 48;
constexpr Count largest_block = Count{1} << (offset_bits - 2);
constexpr Count block_alignment = 2 * mib;
/// Smaller objects keep their pages, since they are likely to be used again.
constexpr Count least_given_back = 32 * mib;

void give_pages_back(const void* address, Count bytes) {
    const Count page = ::getpagesize();
    const Count lead = -reinterpret_cast<Count>(address) & (page - 1);
    ::madvise(datatype::displace(address, lead), (bytes - lead) & -page, MADV_REMOVE);
}

} // namespace

std::byte* Heap::allocate(Count bytes, Count alignment) {
    if (bytes > largest_block || alignment > largest_block)
        return nullptr;
    // No two objects share a cache line.
    bytes = round_up(bytes, cache_line);
    std::byte* address = take(bytes, alignment);
    return address || !grow(bytes, std::max(alignment, block_alignment)) ? address : take(bytes, alignment);
}

std::byte* Heap::take(Count bytes, Count alignment) {
    for (auto gap = gaps_by_size_.lower_bound({bytes, 0}); gap != gaps_by_size_.end(); ++gap) {
        const auto [size, start] = *gap;
        const Count block = start >> offset_bits;
        const Position position = round_up(start, alignment);
        if (alignment > alignments_[block] || position + bytes > start + size)
            continue;
        remove_gap(start);
        add_gap(start, position - start);
        add_gap(position + bytes, start + size - position - bytes);
        std::byte* address = blocks_[block].base + (position - (block << offset_bits));
        taken_[address] = {position, bytes};
        return address;
    }
    return nullptr;
}

/// Blocks double, so they stay few, and the search for an address short. Where memory is tight, less will do.
bool Heap::grow(Count bytes, Count alignment) {
    const Count least = round_up(bytes, block_alignment);
    Count size = std::clamp(next_block_bytes_, least, largest_block);
    while (space_.has_room()) {
        try {
            blocks_.push_back(space_.allocate(round_up(size, block_alignment), alignment));
        } catch (const Error& error) {
            if (error.error_class() != ErrorClass::no_mem)
                throw;
            if (std::exchange(size, std::max(size / 2, least)) == least)
                break;
            continue;
        }
        space_.add(blocks_.back());
        add_gap(std::ssize(alignments_) << offset_bits, blocks_.back().size);
        alignments_.push_back(alignment);
        next_block_bytes_ = 2 * size;
        return true;
    }
    return false;
}

void Heap::free(const void* address) {
    Count bytes = size_of(address);
    Position start = taken_.extract(address).mapped().first;
    if (bytes >= least_given_back && !space_.is_pinned())
        give_pages_back(address, bytes);
    if (gaps_.contains(start + bytes))
        bytes += remove_gap(start + bytes);
    if (auto before = gaps_.lower_bound(start); before != gaps_.begin()) {
        if (--before; before->first + before->second == start) {
            start = before->first;
            bytes += remove_gap(start);
        }
    }
    add_gap(start, bytes);
}

Count Heap::size_of(const void* address) const {
    const auto found = taken_.find(address);
    if (found == taken_.end())
        fail(ErrorClass::base, "{} is not an object of the symmetric heap: it has been freed, or was never allocated",
             address);
    return found->second.second;
}

void Heap::add_gap(Position position, Count bytes) {
    if (bytes == 0)
        return;
    gaps_.emplace(position, bytes);
    gaps_by_size_.emplace(bytes, position);
}

Count Heap::remove_gap(Position position) {
    const Count bytes = gaps_.extract(position).mapped();
    gaps_by_size_.erase({bytes, position});
    return bytes;
}

} // namespace tutti::shmem
