#pragma once

#include "mpi/status.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tutti::engine {
class Activity;
class Receive;
class Send;
struct UnexpectedMessage;
} // namespace tutti::engine

namespace tutti::mpi {
class Communicator;
class Request;
struct Inbound;
enum class SendMode : std::uint8_t;
} // namespace tutti::mpi

// `mpiexec --record`, `--replay` and `--shuffle`: every choice that MPI leaves open passes through here. See
// docs/debugging.md.
namespace tutti::mpi::races {

/// Nothing else here may be called unless this is set. A communicator then has no direct rank.
inline constinit bool is_on = false;

/// Follows the start of MPI, and sets `is_on`.
void start();
/// Precedes its end.
[[gnu::cold]] void finish();

/// Starts a receive whose source is not proc_null.
[[gnu::cold]] void begin_receive(engine::Receive& transfer, Communicator& on, const Inbound& wanted);
/// Precedes a send, whose mode and digest it may change. False if it has started the transfer itself.
[[gnu::cold]] bool prepare_send(engine::Send& transfer, SendMode& mode, std::uint16_t& digest);
/// Precedes a blocking collective.
[[gnu::cold]] void begin_collective(Communicator& on);

[[gnu::cold]] void cancel(engine::Receive& transfer);
[[gnu::cold]] void cancel(engine::Send& transfer);
/// For a send, whose fate is known only when it is done.
[[gnu::cold]] void note_cancelled(const engine::Activity& transfer);

/// Looks for a message from a rank or from any, as the program's probe would.
using Look = std::function<engine::UnexpectedMessage*(int rank, Blocking blocking)>;
[[gnu::cold]] engine::UnexpectedMessage* probe(Communicator& on, int rank, int tag, Blocking blocking,
                                               const Look& look);

/// Whether a test that succeeds ends what it tests. If not, the next must succeed too.
enum class Test : std::uint8_t { ends, only_looks };
/// For a call that answers yes or no. `attempt` carries it out; if it is told to block, it must succeed.
[[gnu::cold]] bool test(Test kind, const std::function<bool(Blocking)>& attempt);

/// A List of mpi/p2p/completion.hpp, of any type.
struct Requests {
    int size() const { return count; }
    Request* operator[](int place) const { return at(place); }

    int count;
    std::function<Request*(int)> at;
};
/// The place of one request that is done, or of some; empty if none is. At least one must be active.
[[gnu::cold]] std::optional<int> choose_any(const Requests& requests, Blocking blocking, Test kind);
[[gnu::cold]] std::vector<int> choose_some(const Requests& requests, Blocking blocking, Test kind);

/// Whether a shuffle makes some standard sends wait for their receives.
[[gnu::cold]] bool withholds_buffering();
/// Whether a shuffle is under way, under which probes show all that they may.
[[gnu::cold]] bool is_shuffled();
/// For a report of a hang, if a replay is waiting for what the record has. Otherwise empty.
[[gnu::cold]] std::string hint_of_replay();

} // namespace tutti::mpi::races
