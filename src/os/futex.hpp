#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace tutti::os {

/// Sleeps while `word` holds `expected`, for at most `timeout`. The word may lie in shared memory. May wake early.
void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected, std::chrono::nanoseconds timeout);
void futex_wake_all(const std::atomic<std::uint32_t>& word);

} // namespace tutti::os
