#pragma once

#include <cstddef>
#include <cstdint>

// What a profiled program tells its analysers. Ranks are those of a job, and times are ticks: see ticks.hpp.
namespace tutti::profile {

/// The sort of a call, by which the report colours it.
enum class Category : std::uint8_t { point_to_point, collective, one_sided, file, setup };
inline constexpr int category_count = 5;

/// What a call did, beyond taking time. With a request, it has only started that, but for a receive.
enum class Deed : std::uint8_t {
    nothing,
    sent,
    received,
    probed, ///< it found a message, which a later call receives
    put,
    got,
    posted,    ///< it started a receive
    completed, ///< it ended any other request
    cancelled,
    /// The tag of these three is 0, or numbers a persistent collective, whose starts have an order of their own.
    met,    ///< a collective that no member can leave before the last has come
    joined, ///< any other collective
    freed,  ///< this member is done with the context
    /// The tag counts the separate pieces of an independent access to a file that several processes have open.
    accessed_file,
    /// These three are for a trace alone. The bytes that a collective sent come first, with a Collective for their tag.
    contributed,
    collected,
    synchronised, ///< a window; the tag is a Synchronisation

    // The rest only bear on the call whose events they lie among.
    failed,         ///< so it did nothing
    named_job,      ///< the next peer is of the job that the context gives
    starved_before, ///< for `bytes` nanoseconds since its previous call, the thread was kept from running
    starved_within,
    took_path, ///< the tag numbers the call path, and `bytes` is the ticks in calls that it stands for
    paused,    ///< by MPI_Pcontrol
    resumed,

    /// These are definitions. Their `bytes` of wire encoding fill the events that follow; see trace_buffer.hpp.
    named_site,
    named_path,
    named_partition,
    listed_members,
    described_cpus,
};

/// In OTF2's order.
enum class Collective : std::uint8_t {
    barrier,
    bcast,
    gather,
    gatherv,
    scatter,
    scatterv,
    allgather,
    allgatherv,
    alltoall,
    alltoallv,
    alltoallw,
    allreduce,
    reduce,
    reduce_scatter,
    scan,
    exscan,
    reduce_scatter_block,
};

enum class Synchronisation : std::uint8_t { created, freed, fence, shared_lock, exclusive_lock, unlock, flush };

inline constexpr std::int32_t nobody = -1;
/// The roots of an intercommunicator's collective, in the root's own group.
inline constexpr std::int32_t root_is_self = -2;
inline constexpr std::int32_t root_is_in_own_group = -3;

enum class ContextKind : std::uint8_t { self, intra, inter, window };

struct Act {
    /// Tells a communicator, window or team from every other.
    std::uint64_t context = 0;
    std::int64_t bytes = 0;
    /// The other process, or a collective's root.
    std::int32_t peer = nobody;
    std::int32_t tag = 0;
    /// Tells it from the process's other active ones; 0 for none.
    std::uint32_t request = 0;
};

/// A call that does several things takes an event for each, and only the last has times and a site.
struct Event {
    std::uint64_t begin;
    std::uint64_t end;
    /// An Act, without its padding.
    std::uint64_t context;
    std::int64_t bytes;
    std::int32_t peer;
    std::int32_t tag;
    std::uint32_t request;
    /// Each thread numbers its sites from 0, in the order in which it names them. Likewise its paths.
    std::uint16_t site;
    Deed deed;
    /// The analyser's to write.
    std::uint8_t is_read;
};
static_assert(sizeof(Event) == 48);

/// How much of a definition an event holds.
inline constexpr std::size_t definition_piece = offsetof(Event, is_read);

} // namespace tutti::profile
