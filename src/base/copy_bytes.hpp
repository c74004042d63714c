#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tutti {

/// glibc copies up to this much with vector moves, and more with x86's string move.
inline constexpr std::size_t longest_vector_copy = 2048;

/// On AMD's Zen 3 a string move is twenty times slower if its target lies 1 to 31 bytes further into a page than its
/// source. That is just how a large block from malloc lies to a ring.
inline bool string_move_stalls(const void* to, const void* from, std::size_t size) {
    const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from);
    return size > longest_vector_copy && (distance - 1) % 4096 < 31 && distance >= size;
}

/// Front to back, in runs too short for a string move.
void copy_in_short_runs(std::byte* to, const std::byte* from, std::size_t size);

/// memmove that never takes a string move which would stall.
[[gnu::always_inline]] inline void move_bytes(void* to, const void* from, std::size_t size) {
    if (string_move_stalls(to, from, size)) [[unlikely]]
        copy_in_short_runs(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), size);
    else
        std::memmove(to, from, size);
}

/// memcpy that stays inline up to 16 bytes, the usual size of a latency-bound message. Null is fine for no bytes.
[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) {
    if (size > 16) {
        move_bytes(to, from, size);
    } else if (size >= 8) {
        std::memcpy(to, from, 8);
        std::memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        std::memcpy(to, from, 4);
        std::memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

} // namespace tutti
