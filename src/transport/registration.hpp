#pragma once

#include "base/numbers.hpp"

#include <cstdint>
#include <memory>

namespace tutti::transport {

/// Names registered memory to another process. Only the transport that made it can use it.
struct RemoteAddress {
    explicit operator bool() const { return address != 0; }
    RemoteAddress operator+(Count bytes) const { return {address + bytes, key}; }

    /// Never 0 in registered memory, so a transport that counts from there adds a bias.
    std::uint64_t address = 0;
    std::uint64_t key = 0;
};

/// What may be done to registered memory, by its own process's operations or by another's.
enum class Access : std::uint8_t { read, read_and_write };

/// Memory that puts and gets may use while this lives.
struct Registration {
    /// What the transport keeps for it, if anything.
    struct Handle {
        virtual ~Handle() = default;
    };

    explicit operator bool() const { return static_cast<bool>(start); }

    RemoteAddress start;
    std::unique_ptr<Handle> handle;
};

} // namespace tutti::transport
