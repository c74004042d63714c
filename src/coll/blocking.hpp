#pragma once

#include "coll/collective_group.hpp"

// The blocking collectives. Where `send` is null, a process's own part is in place in `receive`.
namespace tutti::coll {

using datatype::Buffer;

void barrier(CollectiveGroup& group);
void broadcast(CollectiveGroup& group, const Buffer& data, int root);
/// `receive` describes one process's block; the others follow it.
void allgather(CollectiveGroup& group, const Buffer* send, const Buffer& receive);
void alltoall(CollectiveGroup& group, const Buffer* send, const Buffer& receive);
void allreduce(CollectiveGroup& group, const Buffer* send, const Buffer& receive, const datatype::Reduction& reduction);
/// `receive` counts at the root alone.
void reduce(CollectiveGroup& group, const Buffer* send, const Buffer& receive, const datatype::Reduction& reduction,
            int root);

template <typename Plain>
Plain broadcast_value(CollectiveGroup& group, Plain value, int root) {
    broadcast(group, datatype::raw_bytes(&value, sizeof value), root);
    return value;
}

template <typename Plain>
std::vector<Plain> allgather_value(CollectiveGroup& group, const Plain& value) {
    std::vector<Plain> all(group.size());
    const Buffer own = datatype::raw_bytes(&value, sizeof value);
    allgather(group, &own, datatype::raw_bytes(all.data(), sizeof value));
    return all;
}

} // namespace tutti::coll
