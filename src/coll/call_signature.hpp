#pragma once

#include "datatype/reduction.hpp"

#include <string>

namespace tutti::coll {

enum class Collective : std::uint8_t {
    internal, ///< a step of some other call
    barrier,
    broadcast,
    gather,
    scatter,
    reduce,
    allgather,
    alltoall,
    allreduce,
    reduce_scatter_block,
    reduce_scatter,
    scan,
    exscan,
    // From here on, each pair of processes has a size of its own.
    gatherv,
    scatterv,
    allgatherv,
    alltoallv,
    alltoallw,
    neighbor_allgather,
    neighbor_allgatherv,
    neighbor_alltoall,
    neighbor_alltoallv,
    neighbor_alltoallw,
};

/// What all members must agree on in one operation.
struct CallSignature {
    static constexpr int unknown = -1;

    Collective collective = Collective::internal;
    Count bytes = unknown;
    int root = unknown;
    datatype::Operation operation = datatype::Operation::no_op;

    /// Rides in every header: 5 bits of call, 4 of operation, and 7 of the root or else of a hash of the size.
    /// Where there is a root, the length of each message is what checks the size.
    std::uint16_t digest() const {
        const std::uint64_t detail = root != unknown ? root % root_modulus : bytes * 0x9e3779b97f4a7c15 >> 57;
        return static_cast<unsigned>(collective) << 11 | static_cast<unsigned>(operation) << 7 | detail;
    }
    /// As much as a digest tells.
    static CallSignature of(std::uint16_t digest);

    /// Programs do offer more room than is sent in the calls with many sizes, and other libraries let them.
    bool needs_exact_sizes() const { return collective != Collective::internal && collective < Collective::gatherv; }
    /// Whether a process with that digest sends and receives between the same pairs, if its size is the same.
    bool has_same_pattern(std::uint16_t digest) const;
    /// Reads as "MPI_Reduce(root=2, op=MPI_SUM, 8 bytes)".
    std::string describe() const;

    static constexpr int root_modulus = 128;
};

/// The size in the signature of an allgather or an alltoall: unknown in a process whose own two sizes differ.
inline Count block_bytes(const datatype::Buffer* send, const datatype::Buffer& receive) {
    return !send || send->bytes() == receive.bytes() ? receive.bytes() : CallSignature::unknown;
}

} // namespace tutti::coll
