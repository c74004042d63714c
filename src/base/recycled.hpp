#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace tutti {

/// Base of small, short-lived objects (requests, coroutine frames): their memory goes round free lists, one per size
/// class, so that a steady stream of messages never calls malloc. Each of the engine's locks guards a set of lists.
class Recycled {
    struct Spare {
        Spare* next;
        /// Of the list from here on.
        std::size_t length;
    };

    static constexpr std::size_t step = 32;
#ifdef __SANITIZE_ADDRESS__
    static constexpr std::size_t largest = 0; // recycling would hide a use after free
#else
    static constexpr std::size_t largest = 2048;
#endif
    /// Objects may be made under one lock and freed under another, for ever.
    static constexpr std::size_t longest_list = 1 << 14;

public:
    using FreeLists = std::array<Spare*, largest / step + 1>;

    /// Has this thread use these lists from now on.
    static void use(FreeLists& lists) {
        own_lists = &lists;
    }

    static void* operator new(std::size_t bytes) { // NOLINT(misc-new-delete-overloads): the sized delete is its pair
        if (bytes > largest)
            return ::operator new(bytes);
        Spare*& first = (*own_lists)[size_class(bytes)];
        if (!first) [[unlikely]]
            return ::operator new(size_class(bytes) * step);
        return std::exchange(first, first->next);
    }

    static void operator delete(void* memory, std::size_t bytes) noexcept {
        if (bytes > largest)
            return ::operator delete(memory);
        Spare*& first = (*own_lists)[size_class(bytes)];
        const std::size_t length = first ? first->length : 0;
        if (length == longest_list) [[unlikely]]
            return ::operator delete(memory);
        first = ::new (memory) Spare{first, length + 1};
    }

private:
    static constexpr std::size_t size_class(std::size_t bytes) {
        return (bytes + step - 1) / step;
    }

    static inline constinit FreeLists first_lists{};
    [[gnu::tls_model("initial-exec")]] static inline constinit thread_local FreeLists* own_lists = &first_lists;
};

/// Lets a short-lived container draw on the same lists.
template <typename T>
struct RecyclingAllocator {
    using value_type = T;

    T* allocate(std::size_t count) { return static_cast<T*>(Recycled::operator new(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t count) { Recycled::operator delete(memory, count * sizeof(T)); }
    bool operator==(const RecyclingAllocator&) const = default;
};

} // namespace tutti
