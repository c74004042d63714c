#include "mpi/type/type_recipe.hpp"

#include "datatype/flat_release.hpp"
#include "mpi/type/type.hpp"

namespace tutti::mpi {
namespace {

using datatype::Datatype;
using datatype::DatatypeRef;
using Numbers = std::span<const Count>;
using Parts = std::span<const Datatype* const>;

Count block_length(Count length) {
    if (length < 0)
        fail(ErrorClass::arg, "a block length is {}, and must not be negative", length);
    return length;
}

/// The stride of a single block is never used, so it may be of any size.
DatatypeRef build_vector(Numbers numbers, Count unit, const Datatype& part) {
    const Count stride = numbers[0] > 1 ? checked_multiply(numbers[2], unit) : 0;
    return datatype::strided(numbers[0], block_length(numbers[1]), stride, part);
}

/// After the count come one length or a length for each block, and then the displacements, in `unit` bytes.
DatatypeRef build_blocks(Numbers numbers, Count unit, Parts parts) {
    const Numbers displacements = numbers.last(numbers[0]);
    const Numbers lengths = numbers.subspan(1, numbers.size() - 1 - displacements.size());
    for (const Count length : lengths)
        block_length(length);
    datatype::Builder builder;
    for (std::size_t block = 0; block < displacements.size(); ++block) {
        const Count length = lengths[lengths.size() == 1 ? 0 : block];
        if (length > 0)
            builder.append(checked_multiply(displacements[block], unit), length, *parts[parts.size() == 1 ? 0 : block]);
    }
    return std::move(builder).finish();
}

DatatypeRef build_subarray(Numbers numbers, const Datatype& part) {
    const Count dimensions = numbers[0];
    std::vector<datatype::SubarrayAxis> axes;
    for (Count axis = 1; axis <= dimensions; ++axis)
        axes.push_back({numbers[axis], numbers[axis + dimensions], numbers[axis + 2 * dimensions]});
    return datatype::subarray(axes, static_cast<datatype::Order>(numbers.back()), part);
}

DatatypeRef build_darray(Numbers numbers, const Datatype& part) {
    const Count dimensions = numbers[2];
    std::vector<datatype::DarrayAxis> axes;
    for (Count axis = 3; axis < 3 + dimensions; ++axis) {
        const Count block = numbers[axis + 2 * dimensions];
        axes.push_back({numbers[axis], static_cast<datatype::Distribution>(numbers[axis + dimensions]),
                        block == Recipe::default_block ? std::nullopt : std::optional(block),
                        numbers[axis + 3 * dimensions]});
    }
    return datatype::darray(numbers[0], numbers[1], axes, static_cast<datatype::Order>(numbers.back()), part);
}

} // namespace

Recipe::Recipe(Combiner combiner, bool is_large, std::vector<Count> numbers, std::vector<Ref<Type>> types)
    : combiner(combiner), is_large(is_large), numbers(std::move(numbers)), types(std::move(types)) {}

Recipe::~Recipe() {
    for (Ref<Type>& type : types)
        datatype::reset_flat(type);
}

DatatypeRef Recipe::build(Parts parts) const {
    switch (combiner) {
    case Combiner::dup:
        return parts[0];
    case Combiner::contiguous:
        return datatype::contiguous(numbers[0], *parts[0]);
    case Combiner::vector:
        return build_vector(numbers, parts[0]->extent(), *parts[0]);
    case Combiner::hvector:
        return build_vector(numbers, 1, *parts[0]);
    case Combiner::indexed:
    case Combiner::indexed_block:
        return build_blocks(numbers, parts[0]->extent(), parts);
    case Combiner::hindexed:
    case Combiner::hindexed_block:
    case Combiner::structure:
        return build_blocks(numbers, 1, parts);
    case Combiner::subarray:
        return build_subarray(numbers, *parts[0]);
    case Combiner::darray:
        return build_darray(numbers, *parts[0]);
    case Combiner::resized:
        return datatype::resized(*parts[0], numbers[0], numbers[1]);
    default:
        fail(ErrorClass::intern, "a predefined datatype is not built from others");
    }
}

} // namespace tutti::mpi
