#include "c/arguments.hpp"
#include "c/type/constants.hpp"

namespace tutti::c {
namespace {

using mpi::Combiner;

/// An input count that remembers which twin it came through, as the envelope must.
struct CountIn {
    CountIn(int count) : value(count) {}
    CountIn(Count count) : value(count), is_large(true) {}

    Count value;
    bool is_large = false;
};

/// Collects a constructor's arguments, in their order.
class Arguments {
public:
    void add(Count number) { numbers_.push_back(number); }
    void add_count(Count count) { add(non_negative(count, "count")); }
    void add_dimensions(int dimensions) { add(non_negative(dimensions, "ndims", ErrorClass::arg)); }
    void add_order(int order) { add(enumerator(orders, order, "order", "MPI_ORDER_")); }

    template <typename Convert = std::identity>
    void add_array(CountArray values, Count length, const char* name, Convert convert = {}) {
        if (length > 0 && !values)
            fail(ErrorClass::arg, "{} is a null pointer", name);
        numbers_.reserve(numbers_.size() + length);
        for (Count index = 0; index < length; ++index)
            add(convert(values[index]));
    }

    void add_blocks(Count count, CountArray lengths, CountArray displacements) {
        add_count(count);
        add_array(lengths, count, "array_of_blocklengths");
        add_array(displacements, count, "array_of_displacements");
    }

    void add_type(MPI_Datatype type) { types_.emplace_back(&object<mpi::Type>(type)); }

    Ref<mpi::Type> make_type(Combiner combiner, bool is_large) && {
        return make_ref<mpi::Type>(make_ref<mpi::Recipe>(combiner, is_large, std::move(numbers_), std::move(types_)));
    }

private:
    std::vector<Count> numbers_;
    std::vector<Ref<mpi::Type>> types_;
};

template <typename Collect>
int construct(Combiner combiner, bool is_large, MPI_Datatype* made, Collect collect) {
    return guarded([&] {
        MPI_Datatype& handle = required(made, "newtype");
        Arguments arguments;
        collect(arguments);
        handle = new_handle(std::move(arguments).make_type(combiner, is_large));
    });
}

int vector(Combiner combiner, CountIn count, Count length, Count stride, MPI_Datatype old, MPI_Datatype* made) {
    return construct(combiner, count.is_large, made, [&](Arguments& arguments) {
        arguments.add_count(count.value);
        arguments.add(length);
        arguments.add(stride);
        arguments.add_type(old);
    });
}

int indexed(Combiner combiner, CountIn count, CountArray lengths, CountArray displacements, MPI_Datatype old,
            MPI_Datatype* made) {
    return construct(combiner, count.is_large, made, [&](Arguments& arguments) {
        arguments.add_blocks(count.value, lengths, displacements);
        arguments.add_type(old);
    });
}

int indexed_block(Combiner combiner, CountIn count, Count length, CountArray displacements, MPI_Datatype old,
                  MPI_Datatype* made) {
    return construct(combiner, count.is_large, made, [&](Arguments& arguments) {
        arguments.add_count(count.value);
        arguments.add(length);
        arguments.add_array(displacements, count.value, "array_of_displacements");
        arguments.add_type(old);
    });
}

int resized(bool is_large, MPI_Datatype old, Count lower_bound, Count extent, MPI_Datatype* made) {
    return construct(Combiner::resized, is_large, made, [&](Arguments& arguments) {
        arguments.add(lower_bound);
        arguments.add(extent);
        arguments.add_type(old);
    });
}

Count distribution(Count constant) {
    return enumerator(distributions, constant, "an element of array_of_distribs", "MPI_DISTRIBUTE_");
}

Count block_of_distribution(Count block) {
    return block == MPI_DISTRIBUTE_DFLT_DARG ? mpi::Recipe::default_block : block;
}

} // namespace

int Type_contiguous(CountIn count, MPI_Datatype old, MPI_Datatype* made) {
    return construct(Combiner::contiguous, count.is_large, made, [&](Arguments& arguments) {
        arguments.add_count(count.value);
        arguments.add_type(old);
    });
}

int Type_vector(CountIn count, Count length, Count stride, MPI_Datatype old, MPI_Datatype* made) {
    return vector(Combiner::vector, count, length, stride, old, made);
}

int Type_create_hvector(CountIn count, Count length, Count stride, MPI_Datatype old, MPI_Datatype* made) {
    return vector(Combiner::hvector, count, length, stride, old, made);
}

int Type_indexed(CountIn count, CountArray lengths, CountArray displacements, MPI_Datatype old, MPI_Datatype* made) {
    return indexed(Combiner::indexed, count, lengths, displacements, old, made);
}

int Type_create_hindexed(CountIn count, CountArray lengths, CountArray displacements, MPI_Datatype old,
                         MPI_Datatype* made) {
    return indexed(Combiner::hindexed, count, lengths, displacements, old, made);
}

int Type_create_indexed_block(CountIn count, Count length, CountArray displacements, MPI_Datatype old,
                              MPI_Datatype* made) {
    return indexed_block(Combiner::indexed_block, count, length, displacements, old, made);
}

int Type_create_hindexed_block(CountIn count, Count length, CountArray displacements, MPI_Datatype old,
                               MPI_Datatype* made) {
    return indexed_block(Combiner::hindexed_block, count, length, displacements, old, made);
}

int Type_create_struct(CountIn count, CountArray lengths, CountArray displacements, const MPI_Datatype* types,
                       MPI_Datatype* made) {
    return construct(Combiner::structure, count.is_large, made, [&](Arguments& arguments) {
        arguments.add_blocks(count.value, lengths, displacements);
        for (const MPI_Datatype& type : array(types, count.value, "array_of_types"))
            arguments.add_type(type);
    });
}

int Type_create_subarray(int dimensions, CountArray sizes, CountArray subsizes, CountArray starts, int order,
                         MPI_Datatype old, MPI_Datatype* made) {
    return construct(Combiner::subarray, sizes.is_large(), made, [&](Arguments& arguments) {
        arguments.add_dimensions(dimensions);
        arguments.add_array(sizes, dimensions, "array_of_sizes");
        arguments.add_array(subsizes, dimensions, "array_of_subsizes");
        arguments.add_array(starts, dimensions, "array_of_starts");
        arguments.add_order(order);
        arguments.add_type(old);
    });
}

int Type_create_darray(int size, int rank, int dimensions, CountArray sizes, const int* kinds, const int* blocks,
                       const int* processes, int order, MPI_Datatype old, MPI_Datatype* made) {
    return construct(Combiner::darray, sizes.is_large(), made, [&](Arguments& arguments) {
        arguments.add(size);
        arguments.add(rank);
        arguments.add_dimensions(dimensions);
        arguments.add_array(sizes, dimensions, "array_of_gsizes");
        arguments.add_array(kinds, dimensions, "array_of_distribs", distribution);
        arguments.add_array(blocks, dimensions, "array_of_dargs", block_of_distribution);
        arguments.add_array(processes, dimensions, "array_of_psizes");
        arguments.add_order(order);
        arguments.add_type(old);
    });
}

int Type_create_resized(MPI_Datatype old, Count lower_bound, Count extent, MPI_Datatype* made) {
    return resized(false, old, lower_bound, extent, made);
}

int Type_create_resized_c(MPI_Datatype old, Count lower_bound, Count extent, MPI_Datatype* made) {
    return resized(true, old, lower_bound, extent, made);
}

} // namespace tutti::c
