#pragma once

#include <cstdint>

// What a profiled program tells its analysers. Ranks are those of the job, and times are ticks: see ticks.hpp.
namespace tutti::profile {

/// The sort of a call, by which the report colours it.
enum class Category : std::uint8_t { point_to_point, collective, one_sided, file, setup };
inline constexpr int category_count = 5;

/// What a call did, beyond taking time.
enum class Deed : std::uint8_t {
    nothing,
    sent,
    received,
    probed, ///< it found a message, which a later call receives
    put,
    got,
    met,    ///< a collective that no member can leave before the last has come
    joined, ///< any other blocking collective
    freed,  ///< this member is done with the context
    /// These two come in this order, for a trace alone: the bytes that a collective sent, and those that it received.
    contributed,
    collected,
    /// These two are no calls, but definitions. Their `bytes` of wire encoding fill the events that follow.
    named_site,
    listed_members,
};

inline constexpr std::int32_t nobody = -1;
/// The roots of an intercommunicator's collective, in the root's own group.
inline constexpr std::int32_t root_is_self = -2;
inline constexpr std::int32_t root_is_in_own_group = -3;

enum class ContextKind : std::uint8_t { world, self, intra, inter };

struct Act {
    /// Tells a communicator or team from every other.
    std::uint64_t context = 0;
    std::int64_t bytes = 0;
    /// The other process, or a collective's root.
    std::int32_t peer = nobody;
    /// A message's tag, or the number of a context's members.
    std::int32_t tag = 0;
};

/// A call that does several things takes an event for each, and only the last has an end.
struct Event {
    std::uint64_t begin;
    std::uint64_t end;
    Act act;
    /// For how long, since its previous call, the thread was kept from running.
    std::uint32_t stolen_microseconds;
    /// Each thread numbers its sites from 0, in the order in which it names them.
    std::uint32_t site : 24;
    Deed deed : 8;
};
static_assert(sizeof(Event) == 48);

} // namespace tutti::profile
