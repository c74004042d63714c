#pragma once

#include "os/net/contact.hpp"
#include "transport/transport.hpp"

// How packets cross a fabric. Each is one message, which any of the receiver's posted slots takes. A lent payload
// follows its frame as a message of its own, under a tag for which the receiver posts the place where it is bound.
namespace tutti::transport::ofi {

using os::Secret;

inline constexpr Count largest_packet = 64 * kib;
inline constexpr Count largest_loan = mib;
inline constexpr std::uint64_t frame_tag = 0;

enum class FrameKind : std::uint32_t {
    greeting, ///< makes the provider connect; it carries nothing, has no place in the sequence and may come twice
    packet,
    loan,     ///< carries a Loan
    farewell, ///< its sender needs no more packets
};

struct Frame {
    /// The receiver's. Anyone can send to an endpoint, so every frame shows it.
    Secret secret;
    ProcessName from;
    /// Counts the sender's frames to this receiver, since receives may complete in any order.
    std::uint32_t sequence = 0;
    FrameKind kind = FrameKind::packet;
    Header header;
};

struct Loan {
    std::uint64_t tag = 0;
    std::uint64_t bytes = 0;
};

inline constexpr std::size_t largest_frame = sizeof(Frame) + largest_packet;

/// Published in the registry, which only the job's user can read.
struct Contact {
    std::string host;
    std::string provider;
    std::string address;
    Secret secret;
    bool has_atomics = false;
    /// Each is empty if the process has none.
    std::string second_rail;
    std::string atomics_listener;

    static auto wire(auto& self) {
        return std::tie(self.host, self.provider, self.address, self.secret, self.has_atomics, self.second_rail,
                        self.atomics_listener);
    }
};

} // namespace tutti::transport::ofi
