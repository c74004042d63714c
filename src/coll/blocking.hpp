#pragma once

#include "coll/domain.hpp"

// The blocking collectives. Where `send` is null, a process's own part is in place in `receive`.
namespace tutti::coll {

using datatype::Buffer;

void barrier(Domain& domain);
void broadcast(Domain& domain, const Buffer& data, int root);
/// `receive` describes one process's block; the others follow it.
void allgather(Domain& domain, const Buffer* send, const Buffer& receive);
void alltoall(Domain& domain, const Buffer* send, const Buffer& receive);
void allreduce(Domain& domain, const Buffer* send, const Buffer& receive, const datatype::Reduction& reduction);
/// `receive` counts at the root alone.
void reduce(Domain& domain, const Buffer* send, const Buffer& receive, const datatype::Reduction& reduction, int root);

template <typename Plain>
Plain broadcast_value(Domain& domain, Plain value, int root) {
    broadcast(domain, datatype::raw_bytes(&value, sizeof value), root);
    return value;
}

template <typename Plain>
std::vector<Plain> allgather_value(Domain& domain, const Plain& value) {
    std::vector<Plain> all(domain.size());
    const Buffer own = datatype::raw_bytes(&value, sizeof value);
    allgather(domain, &own, datatype::raw_bytes(all.data(), sizeof value));
    return all;
}

} // namespace tutti::coll
