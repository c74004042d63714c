#pragma once

#include "engine/peer.hpp"
#include "mpi/check/pattern.hpp"
#include "mpi/check/report.hpp"

// What checking processes tell each other. A note takes the same ordered way as a message, in a context of its own, so
// it is there before any message that is sent after it. No call ever waits for one.
namespace tutti::mpi::check {

/// A call that sends data. Its process numbers it, tells each receiver once, and has the number ride as the digest.
struct Description {
    std::uint16_t number = 0;
    std::string call;
    runtime::Site site;
    Pattern pattern;

    static auto wire(auto& self) { return std::tie(self.number, self.call, self.site, self.pattern); }
};

/// Says what one process sends another in a collective call.
struct Contribution {
    /// The same on both sides: a hash of the communicator, the call's place among its collectives, and the edge.
    std::uint64_t key = 0;
    std::uint16_t description = 0;
    Count bytes = 0;

    static auto wire(auto& self) { return std::tie(self.key, self.description, self.bytes); }
};

/// What a one-sided call does at its target. The last two are atomic, and the last changes nothing.
enum class Effect : std::uint8_t { reads, writes, accumulates, fetches };
inline constexpr int effect_count = 4;

struct TargetAccess {
    Effect effect{};
    std::string call;
    runtime::Site site;
    /// The start and the end of each run of bytes in the window.
    std::vector<Count> bounds;

    static auto wire(auto& self) { return std::tie(self.effect, self.call, self.site, self.bounds); }
};

/// Says what one process has done to another's window in an active epoch.
struct EpochAccesses {
    std::uint64_t window = 0;
    std::uint64_t epoch = 0;
    std::vector<TargetAccess> accesses;

    static auto wire(auto& self) { return std::tie(self.window, self.epoch, self.accesses); }
};

/// Throws if the bytes are not one.
Description decode_description(std::string_view bytes);

/// Sees that `to` has the description of the present call sending `pattern`, and gives its number: 0, which describes
/// nothing, once they have run out.
std::uint16_t describe_to(engine::Peer& to, const Pattern& pattern);
void tell(engine::Peer& to, const Contribution& contribution);
void tell(engine::Peer& to, const EpochAccesses& accesses);

/// Null if the process has sent no such description, as when it is not checking.
const Description* description_from(ProcessName sender, std::uint16_t number);
/// Those that have come since the last call.
std::vector<std::pair<ProcessName, Contribution>> take_contributions();
std::vector<std::pair<ProcessName, EpochAccesses>> take_accesses(std::uint64_t window);

/// The receiving side of a transfer.
struct Expectation {
    Origin origin;
    Pattern pattern;
    /// For example "MPI_COMM_WORLD".
    std::string place;
};

/// Reports the first `bytes` that a described call sent, unless they are what was expected.
void match(ProcessName sender, const Description& sent, const Expectation& expected, Count bytes);
/// Reports a difference that the two remarks spell out.
void reject_signatures(ProcessName sender, const Description& sent, const Expectation& expected,
                       std::string_view what_is_sent, std::string_view what_is_expected);

} // namespace tutti::mpi::check
