#pragma once

#include "base/numbers.hpp"

#include <array>
#include <cstdint>
#include <memory>

namespace tutti::transport {

/// The adapters over which a process may stripe a transfer.
inline constexpr std::size_t most_rails = 2;

/// Names registered memory to another process. Only the transport that made it can use it.
struct RemoteAddress {
    explicit operator bool() const { return address != 0; }
    RemoteAddress operator+(Count bytes) const { return {address + bytes, keys}; }

    /// Never 0 in registered memory, so a transport that counts from there adds a bias.
    std::uint64_t address = 0;
    std::array<std::uint64_t, most_rails> keys{};
};

/// What may be done to registered memory, by its own process's operations or by another's.
enum class Access : std::uint8_t {
    read,
    read_and_write,
    atomic, ///< atomics, and nothing else
};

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
