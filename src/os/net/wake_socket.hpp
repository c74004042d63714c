#pragma once

#include "os/descriptor.hpp"

#include <chrono>
#include <cstdint>

namespace tutti::os {

/// A local socket by which any process of the host can wake a thread that sleeps on descriptors. Unlike an eventfd, it
/// can be reached by a name, which leaves no file behind.
class WakeSocket {
public:
    WakeSocket();

    /// Never 0.
    std::uint64_t name() const { return name_; }
    /// Sleeps until it is woken, `other` is readable, or the time is up. May return early.
    void wait(int other, std::chrono::microseconds timeout) const;

    /// A failure is ignored: the sleeper's timeout makes up for it.
    static void wake(std::uint64_t name) noexcept;

private:
    std::uint64_t name_;
    Descriptor socket_;
};

} // namespace tutti::os
