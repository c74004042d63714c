#pragma once

#include "os/descriptor.hpp"

#include <cstdint>

namespace tutti::profile {

/// Reads the cycle counter where the kernel has found it to agree between CPUs, and otherwise counts nanoseconds.
class Ticker {
public:
    [[gnu::always_inline]] std::uint64_t now() const {
#if defined(__x86_64__)
        if (counts_cycles_) [[likely]]
            return __builtin_ia32_rdtsc();
#endif
        return static_cast<std::uint64_t>(os::Clock::now().time_since_epoch().count());
    }

private:
    [[maybe_unused]] bool counts_cycles_ =
        (" " + os::read_file("/sys/devices/system/clocksource/clocksource0/available_clocksource")).find(" tsc ") !=
        std::string::npos;
};

} // namespace tutti::profile
