#pragma once

#include "c/arguments.hpp"
#include "mpi/coll/op.hpp"
#include "quirks.hpp"

namespace tutti::c {

/// The type as which a reduction by `op` takes its operands.
[[gnu::always_inline]] inline mpi::Type& operand_type(MPI_Datatype type, MPI_Op op) {
    const bool is_number =
        abi::quirks.takes_bytes_for_numbers && type == MPI_BYTE && object<mpi::Op>(op).is_predefined();
    return committed_type(is_number ? MPI_UNSIGNED_CHAR : type);
}

} // namespace tutti::c
