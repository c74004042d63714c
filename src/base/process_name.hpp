#pragma once

#include <compare>
#include <cstdint>

namespace tutti {

/// Drawn at random when a job starts, so that separately started jobs can meet. Never zero.
using JobId = std::uint32_t;

/// A process's name, the same in every process that knows it.
struct ProcessName {
    JobId job = 0;
    std::int32_t rank = 0;

    constexpr std::uint64_t bits() const { return std::uint64_t{job} << 32 | static_cast<std::uint32_t>(rank); }
    friend constexpr auto operator<=>(ProcessName, ProcessName) = default;
};

} // namespace tutti
