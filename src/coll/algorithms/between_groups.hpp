#pragma once

#include "coll/tasks.hpp"

// The collectives of a split team that need more than direct messages. Data crosses between the groups once, to or from
// each group's rank 0, and the algorithms of tasks.hpp do the rest. `root` is a rank of the remote group.
namespace tutti::coll {

Task barrier_between_groups(Team& team);
/// The root's side of this is send_one.
Task broadcast_from_remote(Team& team, Buffer data, int root);
/// The root's side of this is receive_one.
Task reduce_to_remote(Team& team, Buffer send, const Reduction& reduction, int root);
/// Each group gets the other's result.
Task allreduce_between_groups(Team& team, Buffer send, Buffer receive, const Reduction& reduction);
Task reduce_scatter_between_groups(Team& team, Buffer send, Blocks parts, Buffer receive, const Reduction& reduction);

} // namespace tutti::coll
