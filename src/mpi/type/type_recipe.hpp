#pragma once

#include "datatype/constructors.hpp"

#include <limits>
#include <span>
#include <vector>

namespace tutti::mpi {

class Type;

enum class Combiner {
    named,
    dup,
    contiguous,
    vector,
    hvector,
    indexed,
    hindexed,
    indexed_block,
    hindexed_block,
    structure,
    subarray,
    darray,
    resized,
    f90_real,
    f90_complex,
    f90_integer,
};

/// The call that made a type, as MPI_Type_get_contents gives it back.
struct Recipe final : RefCounted {
    /// Stands for MPI_DISTRIBUTE_DFLT_DARG.
    static constexpr Count default_block = std::numeric_limits<Count>::min();

    Recipe(Combiner combiner, bool is_large, std::vector<Count> numbers, std::vector<Ref<Type>> types);
    ~Recipe() override;

    /// Follows the recipe with `parts` in place of its types. Throws if an argument is out of range.
    datatype::DatatypeRef build(std::span<const datatype::Datatype* const> parts) const;

    const Combiner combiner;
    /// Whether the call was the large-count one.
    const bool is_large;
    /// The arguments in the call's order, arrays spread out. An order or a distribution is the datatype layer's.
    const std::vector<Count> numbers;
    std::vector<Ref<Type>> types;
};

} // namespace tutti::mpi
