#pragma once

#include "coll/blocks.hpp"
#include "coll/team.hpp"
#include "engine/progress/task.hpp"

// The collectives as tasks. Each chooses its algorithm: on the node segment if the team has one, in two levels if it
// has a hierarchy, and otherwise over messages. Each may do at once what needs no wait, and gives an empty task if that
// is all. Call Team::finish() after the last one: it throws what went wrong.
//
// Where `send` is null, a process's own part is in place in `receive`. Buffers are copied, but the team, the reduction,
// lists of blocks and all datatypes must outlive the task. In the costs, p is the number of processes, n the bytes of a
// whole vector, b those of one block, L the latency of a message and T the time of one byte.
namespace tutti::coll {

using engine::Task;

Task barrier(Team& team);
Task broadcast(Team& team, const Buffer& data, int root);
/// The blocks count at the root alone, and only there may the other buffer be null. They are all of one size.
Task gather(Team& team, const Buffer* send, const Blocks& receive, int root);
Task scatter(Team& team, const Blocks& send, const Buffer* receive, int root);

// These also work between the groups of a split team, and with blocks of any sizes, but for alltoall.
Task gatherv(Team& team, const Buffer* send, const Blocks& receive, int root);
Task scatterv(Team& team, const Blocks& send, const Buffer* receive, int root);
Task allgather(Team& team, const Buffer* send, const Blocks& receive);
Task alltoall(Team& team, const Blocks* send, const Blocks& receive);
/// Sends no message for an empty block.
Task alltoallv(Team& team, const Blocks* send, const Blocks& receive);

/// `receive` counts at the root alone.
Task reduce(Team& team, const Buffer* send, const Buffer& receive, const Reduction& reduction, int root);
Task allreduce(Team& team, const Buffer* send, const Buffer& receive, const Reduction& reduction);
/// `parts` divide `send` among the processes. `receive` may be the start of `send`.
Task reduce_scatter(Team& team, const Buffer& send, const Blocks& parts, const Buffer& receive,
                    const Reduction& reduction);
Task scan(Team& team, Buffer send, Buffer receive, const Reduction& reduction);
/// Leaves rank 0's `receive` alone.
Task exscan(Team& team, Buffer send, Buffer receive, const Reduction& reduction);

/// One message, either way.
Task send_one(Team& team, const Buffer& data, int to);
Task receive_one(Team& team, const Buffer& data, int from);

} // namespace tutti::coll
