#include "base/copy_bytes.hpp"

#include <algorithm>

namespace tutti {

[[gnu::noinline]] void copy_in_short_runs(std::byte* to, const std::byte* from, std::size_t size) {
    // Not memcpy, which the compiler would turn back into a string move.
    for (std::size_t done = 0; done < size; done += longest_vector_copy)
        std::memmove(to + done, from + done, std::min(longest_vector_copy, size - done));
}

} // namespace tutti
