#pragma once

#include "c/coll/counts.hpp"
#include "mpi/comm/communicator.hpp"

// The bytes that a trace shows for a collective. They are counted as Score-P counts them: as if each block went
// straight to each process that needs it, the caller included unless its block is in place.
namespace tutti::c {

/// 0 if the arguments make no sense.
Count bytes_in(Count count, MPI_Datatype type);

/// One side of a collective: a block for each peer. It is read only where the call makes it significant.
class BlockSizes {
public:
    BlockSizes() = default;
    BlockSizes(Count count, MPI_Datatype type) : count_(count), type_(type) {}
    BlockSizes(CountArray counts, MPI_Datatype type) : counts_(counts), type_(type) {}
    BlockSizes(CountArray counts, const MPI_Datatype* types) : counts_(counts), types_(types) {}

    Count of(int peer) const { return bytes_in(counts_ ? counts_[peer] : count_, types_ ? types_[peer] : type_); }
    Count sum(int peers) const;

private:
    Count count_ = 0;
    CountArray counts_;
    MPI_Datatype type_ = MPI_DATATYPE_NULL;
    const MPI_Datatype* types_ = nullptr;
};

enum class Pattern { gather, scatter, allgather, alltoall, reduce_scatter, scan, exscan, neighbors };

struct CollectiveArguments {
    Pattern pattern;
    BlockSizes sent;
    BlockSizes received;
    bool is_in_place;
    /// As the program gave it, in a gather or a scatter.
    int root;
};

struct Volume {
    Count sent = 0;
    Count received = 0;
};

/// For a call that has succeeded.
Volume volume_of(const CollectiveArguments& call, const mpi::Communicator& on);

} // namespace tutti::c
