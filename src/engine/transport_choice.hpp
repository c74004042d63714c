#pragma once

#include "base/process_name.hpp"
#include "transport/transport.hpp"

#include <cstdint>
#include <memory>
#include <string_view>

namespace tutti::runtime {
class Job;
class Modex;
} // namespace tutti::runtime

namespace tutti::engine {

enum class NetworkKind : std::uint8_t {
    none,
    tcp,
    ofi,
    best, ///< a fast fabric if the job spans nodes, for the peers that it reaches, and otherwise TCP
};

/// What TUTTI_TRANSPORTS asks for.
struct TransportChoice {
    /// Takes one of the words that the setting allows.
    static TransportChoice parse(std::string_view text);
    /// Publishes how to reach this process. The caller commits the modex.
    std::unique_ptr<transport::Transport> open_network(runtime::Job& job, runtime::Modex& modex) const;

    bool uses_shared_memory = true;
    NetworkKind network = NetworkKind::none;
};

} // namespace tutti::engine
