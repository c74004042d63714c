#pragma once

#include "coll/hierarchy/cost_model.hpp"
#include "coll/tasks.hpp"

// The collectives in two levels, for a team that has a hierarchy: within each node, and between the nodes' leaders.
// Each level runs an algorithm of tasks.hpp.
namespace tutti::coll {

/// Two levels combine operands in another order than one does, so this rests on nothing that differs between a
/// collective group's calls with one operation. An operation that may not commute needs nodes of consecutive ranks.
inline bool reduces_in_levels(Team& team, const Reduction& reduction) {
    const Hierarchy* nodes = team.hierarchy();
    return nodes && (nodes->is_consecutive() || reduction.operation() != datatype::Operation::user);
}

Task barrier_in_levels(Team& team);
Task broadcast_in_levels(Team& team, Buffer data, int root);
Task reduce_in_levels(Team& team, Buffer send, Buffer receive, const Reduction& reduction, int root);
Task allreduce_in_levels(Team& team, const Buffer& send, const Buffer& receive, const Reduction& reduction);

// These need an even hierarchy, and blocks of `bytes` each.
Task gather_in_levels(Team& team, Buffer own, Blocks receive, Count bytes, int root);
Task scatter_in_levels(Team& team, Blocks send, std::optional<Buffer> own, Count bytes, int root);
Task allgather_in_levels(Team& team, Buffer own, Blocks receive, Count bytes);

} // namespace tutti::coll
