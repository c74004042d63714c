#pragma once

#include "abi/abi.hpp"
#include "mpi/type/type_recipe.hpp"

#include <algorithm>
#include <span>

// The ABI's numbers for the datatype layer's enumerations, each in the order of its enumerators.
namespace tutti::c {

inline constexpr int orders[] = {MPI_ORDER_C, MPI_ORDER_FORTRAN};
inline constexpr int distributions[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
inline constexpr int type_classes[] = {MPI_TYPECLASS_INTEGER, MPI_TYPECLASS_REAL, MPI_TYPECLASS_COMPLEX,
                                       MPIX_TYPECLASS_LOGICAL};
inline constexpr int combiners[] = {
    MPI_COMBINER_NAMED,          MPI_COMBINER_DUP,      MPI_COMBINER_CONTIGUOUS,  MPI_COMBINER_VECTOR,
    MPI_COMBINER_HVECTOR,        MPI_COMBINER_INDEXED,  MPI_COMBINER_HINDEXED,    MPI_COMBINER_INDEXED_BLOCK,
    MPI_COMBINER_HINDEXED_BLOCK, MPI_COMBINER_STRUCT,   MPI_COMBINER_SUBARRAY,    MPI_COMBINER_DARRAY,
    MPI_COMBINER_RESIZED,        MPI_COMBINER_F90_REAL, MPI_COMBINER_F90_COMPLEX, MPI_COMBINER_F90_INTEGER};

/// The core's number for one of those constants. `expected` names them, for the error message.
inline Count enumerator(std::span<const int> constants, Count value, const char* name, const char* expected) {
    const auto found = std::find(constants.begin(), constants.end(), value);
    if (found == constants.end())
        fail(ErrorClass::arg, "{} is {}, which is no {} constant", name, value, expected);
    return found - constants.begin();
}

} // namespace tutti::c
