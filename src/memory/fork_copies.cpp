#include "memory/fork_copies.hpp"

#include "base/immortal.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <mutex>
#include <utility>
#include <vector>

namespace tutti::memory {
namespace {

using Pages = std::span<std::byte>;

struct Range {
    Pages pages;
    /// While a fork is under way.
    void* copy = nullptr;
};

constinit Immortal<std::vector<Range>> ranges;
/// Is held across a fork.
constinit std::mutex ranges_mutex;
constinit bool has_handlers = false;

/// Copies into zeros, so that an array that was never used still takes no memory. It is not memcpy, which a program's
/// AddressSanitizer would stop at the gaps between variables.
[[gnu::no_sanitize_address]] void copy_sparsely(Pages from, void* to) {
    const auto* words = reinterpret_cast<const volatile std::uint64_t*>(from.data());
    for (std::size_t index = 0; index < from.size() / sizeof *words; ++index)
        if (const std::uint64_t word = words[index])
            static_cast<std::uint64_t*>(to)[index] = word;
}

bool replace(Pages pages, void* with) {
    return ::mremap(with, pages.size(), pages.size(), MREMAP_MAYMOVE | MREMAP_FIXED, pages.data()) != MAP_FAILED;
}

void copy_before_fork() {
    ranges_mutex.lock();
    for (Range& range : *ranges) {
        range.copy = ::mmap(nullptr, range.pages.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (range.copy != MAP_FAILED)
            copy_sparsely(range.pages, range.copy);
    }
}

void drop_copies_in_parent() {
    for (const Range& range : *ranges)
        if (range.copy != MAP_FAILED)
            ::munmap(range.copy, range.pages.size());
    ranges_mutex.unlock();
}

void adopt_copies_in_child() {
    for (const Range& range : *ranges) {
        if (range.copy == MAP_FAILED || !replace(range.pages, range.copy)) {
            std::fputs(
                "tutti: fork: no memory for the child's copy of symmetric variables or of MPI_Alloc_mem's blocks\n",
                stderr);
            ::_exit(1);
        }
    }
    ranges->clear();
    ranges_mutex.unlock();
}

} // namespace

void copy_at_fork(Pages pages) {
    const std::scoped_lock held(ranges_mutex);
    if (!std::exchange(has_handlers, true))
        ::pthread_atfork(copy_before_fork, drop_copies_in_parent, adopt_copies_in_child);
    ranges->push_back({pages});
}

void stop_copying_at_fork(const std::byte* start) {
    const std::scoped_lock held(ranges_mutex);
    std::erase_if(*ranges, [&](const Range& range) { return range.pages.data() == start; });
}

bool move_into(Pages pages, void* zeros) {
    copy_sparsely(pages, zeros);
    return replace(pages, zeros);
}

} // namespace tutti::memory
