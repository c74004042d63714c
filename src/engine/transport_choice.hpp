#pragma once

#include <cstdint>
#include <string_view>

namespace tutti::engine {

enum class NetworkKind : std::uint8_t { none, tcp };

/// What TUTTI_TRANSPORTS asks for.
struct TransportChoice {
    /// Throws an error that lists the choices.
    static TransportChoice parse(std::string_view text);

    bool uses_shared_memory = true;
    NetworkKind network = NetworkKind::none;
};

} // namespace tutti::engine
