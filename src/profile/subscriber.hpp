#pragma once

#include "profile/event.hpp"

#include <span>

namespace tutti::profile {

struct FinishedCall {
    const char* name;
    const void* site;
    /// Nanoseconds of the host's monotonic clock.
    std::int64_t begin;
    std::int64_t end;
    /// As in the trace buffer, but without definitions.
    std::span<const Event> events;
};

/// In a rank that an analyser partition watches, each thread calls it after each recorded call, outside the library.
inline void (*subscriber)(const FinishedCall&) noexcept = nullptr;

} // namespace tutti::profile
