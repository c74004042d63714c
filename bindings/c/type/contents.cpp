// Decoding a type into the arguments that made it (MPI 5.0, section 5.1.13).
#include "c/arguments.hpp"
#include "c/type/constants.hpp"

namespace tutti::c {
namespace {

using mpi::Combiner;
using mpi::Recipe;
using mpi::Type;

/// A stretch of a recipe's numbers.
struct Stretch {
    Count first = 0;
    Count length = 0;
};

/// The arguments that are addresses or, in a large-count call, large counts. The rest are integers.
Stretch wide_arguments(const Recipe& recipe) {
    const std::vector<Count>& numbers = recipe.numbers;
    const Count all = std::ssize(numbers);
    if (recipe.is_large && recipe.combiner == Combiner::subarray)
        return {1, 3 * numbers[0]};
    if (recipe.is_large && recipe.combiner == Combiner::darray)
        return {3, numbers[2]};
    if (recipe.is_large)
        return {0, all};
    switch (recipe.combiner) {
    case Combiner::hvector:
        return {2, 1};
    case Combiner::hindexed:
    case Combiner::hindexed_block:
    case Combiner::structure:
        return {all - numbers[0], numbers[0]};
    case Combiner::resized:
        return {0, 2};
    default:
        return {};
    }
}

/// A recipe's numbers with the ABI's constants in place of the core's.
std::vector<Count> abi_numbers(const Recipe& recipe) {
    std::vector<Count> numbers = recipe.numbers;
    if (recipe.combiner == Combiner::subarray || recipe.combiner == Combiner::darray)
        numbers.back() = orders[numbers.back()];
    if (recipe.combiner == Combiner::darray) {
        const Count dimensions = numbers[2];
        for (Count& distribution : std::span(numbers).subspan(3 + dimensions, dimensions))
            distribution = distributions[distribution];
        std::replace(numbers.begin(), numbers.end(), Recipe::default_block, Count{MPI_DISTRIBUTE_DFLT_DARG});
    }
    return numbers;
}

struct Envelope {
    Count integers = 0;
    Count addresses = 0;
    Count large_counts = 0;
    Count types = 0;
};

Envelope envelope_of(const Type& type) {
    const Recipe* recipe = type.recipe();
    if (!recipe)
        return {};
    const Count wide = wide_arguments(*recipe).length;
    return {std::ssize(recipe->numbers) - wide, recipe->is_large ? 0 : wide, recipe->is_large ? wide : 0,
            std::ssize(recipe->types)};
}

void refuse_large(const Type& type) {
    if (type.recipe() && type.recipe()->is_large)
        fail(ErrorClass::type, "a large-count call made the datatype, so only this call's _c form can decode it");
}

/// The first `needed` elements of an output array.
template <typename T>
std::span<T> room(T* elements, Count capacity, Count needed, const char* name) {
    if (capacity < needed)
        fail(ErrorClass::arg, "{} has room for {} elements, but the datatype needs {}", name, capacity, needed);
    return array(elements, needed, name);
}

void decode(const Type& type, const Envelope& most, int* integers, Count* addresses, Count* large_counts,
            MPI_Datatype* types) {
    const Recipe* recipe = type.recipe();
    if (!recipe)
        fail(ErrorClass::type, "a named datatype has no contents");
    const Envelope needed = envelope_of(type);
    const auto narrow = room(integers, most.integers, needed.integers, "array_of_integers");
    const auto wide = recipe->is_large
                          ? room(large_counts, most.large_counts, needed.large_counts, "array_of_large_counts")
                          : room(addresses, most.addresses, needed.addresses, "array_of_addresses");
    const auto handles = room(types, most.types, needed.types, "array_of_datatypes");

    std::vector<Count> numbers = abi_numbers(*recipe);
    const auto first_wide = numbers.begin() + wide_arguments(*recipe).first;
    std::copy_n(first_wide, wide.size(), wide.begin());
    numbers.erase(first_wide, first_wide + std::ssize(wide));
    std::copy(numbers.begin(), numbers.end(), narrow.begin());
    std::transform(recipe->types.begin(), recipe->types.end(), handles.begin(), [](const Ref<Type>& part) {
        return part->is_derived() ? new_handle(part) : abi::handle_of<Kind::datatype>(part->index());
    });
}

} // namespace

int Type_get_envelope(MPI_Datatype handle, int* integers, int* addresses, int* types, int* combiner) {
    return guarded(handle, [&](Type& type) {
        refuse_large(type);
        const Envelope envelope = envelope_of(type);
        required(integers, "num_integers") = checked_cast<int>(envelope.integers);
        required(addresses, "num_addresses") = checked_cast<int>(envelope.addresses);
        required(types, "num_datatypes") = checked_cast<int>(envelope.types);
        required(combiner, "combiner") = combiners[static_cast<int>(type.combiner())];
    });
}

int Type_get_envelope_c(MPI_Datatype handle, Count* integers, Count* addresses, Count* large_counts, Count* types,
                        int* combiner) {
    return guarded(handle, [&](Type& type) {
        const Envelope envelope = envelope_of(type);
        required(integers, "num_integers") = envelope.integers;
        required(addresses, "num_addresses") = envelope.addresses;
        required(large_counts, "num_large_counts") = envelope.large_counts;
        required(types, "num_datatypes") = envelope.types;
        required(combiner, "combiner") = combiners[static_cast<int>(type.combiner())];
    });
}

int Type_get_contents(MPI_Datatype handle, int max_integers, int max_addresses, int max_types, int* integers,
                      Count* addresses, MPI_Datatype* types) {
    return guarded(handle, [&](Type& type) {
        refuse_large(type);
        decode(type, {max_integers, max_addresses, 0, max_types}, integers, addresses, nullptr, types);
    });
}

int Type_get_contents_c(MPI_Datatype handle, Count max_integers, Count max_addresses, Count max_large_counts,
                        Count max_types, int* integers, Count* addresses, Count* large_counts, MPI_Datatype* types) {
    return guarded(handle, [&](Type& type) {
        decode(type, {max_integers, max_addresses, max_large_counts, max_types}, integers, addresses, large_counts,
               types);
    });
}

} // namespace tutti::c
