#include "os/cpu/cache.hpp"

#include "base/text.hpp"
#include "os/descriptor.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tutti::os {

Count first_level_cache_bytes() {
    const Count bytes = ::sysconf(_SC_LEVEL1_DCACHE_SIZE);
    return bytes > 0 ? bytes : 32 * kib;
}

Count second_level_cache_bytes() {
    const Count bytes = ::sysconf(_SC_LEVEL2_CACHE_SIZE);
    return bytes > 0 ? bytes : mib;
}

// sysconf adds up all of a socket's caches, of which a core may be able to use a twelfth.
Count last_level_cache_bytes() {
    const std::string size = read_file("/sys/devices/system/cpu/cpu0/cache/index3/size");
    const Count bytes = parse_integer<Count>(size.substr(0, size.find('K'))).value_or(0) * kib;
    return bytes > 0 ? bytes : 32 * mib;
}

void copy_past_cache(std::byte* to, std::span<const std::byte> from) {
    std::size_t done = 0;
#ifdef __SSE2__
    // Only whole lines go past the cache.
    done = std::min<std::size_t>(-reinterpret_cast<std::uintptr_t>(to) % cache_line, from.size());
    std::memcpy(to, from.data(), done);
    for (; done + cache_line <= from.size(); done += cache_line) {
        const auto* source = reinterpret_cast<const __m128i*>(from.data() + done);
#pragma GCC unroll 4
        for (std::size_t part = 0; part < cache_line / sizeof(__m128i); ++part)
            _mm_stream_si128(reinterpret_cast<__m128i*>(to + done) + part, _mm_loadu_si128(source + part));
    }
    _mm_sfence();
#endif
    std::memcpy(to + done, from.data() + done, from.size() - done);
}

void drain_stores() {
#ifdef __SSE2__
    _mm_mfence();
#endif
}

} // namespace tutti::os
