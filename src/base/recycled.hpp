#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace tutti {

/// Base of small, short-lived objects (requests, coroutine frames): their memory goes round free lists, one per size
/// class, so that a steady stream of messages never calls malloc. The engine's one lock guards the lists.
class Recycled {
public:
    static void* operator new(std::size_t bytes) { // NOLINT(misc-new-delete-overloads): the sized delete is its pair
        if (bytes > largest)
            return ::operator new(bytes);
        Spare*& first = spares[size_class(bytes)];
        if (!first) [[unlikely]]
            return ::operator new(size_class(bytes) * step);
        Spare* spare = first;
        first = spare->next;
        return spare;
    }

    static void operator delete(void* memory, std::size_t bytes) noexcept {
        if (bytes > largest) {
            ::operator delete(memory);
            return;
        }
        Spare*& first = spares[size_class(bytes)];
        first = ::new (memory) Spare{first};
    }

private:
    struct Spare {
        Spare* next;
    };

    static constexpr std::size_t step = 32;
#ifdef __SANITIZE_ADDRESS__
    static constexpr std::size_t largest = 0; // recycling would hide a use after free
#else
    static constexpr std::size_t largest = 2048;
#endif
    static constexpr std::size_t size_class(std::size_t bytes) {
        return (bytes + step - 1) / step;
    }

    static inline std::array<Spare*, largest / step + 1> spares{};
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
