// A datatype's life, name and bounds, the types that MPI provides, and addresses.
#include "c/arguments.hpp"
#include "c/names.hpp"
#include "c/type/constants.hpp"
#include "mpi/type/type_catalogue.hpp"

namespace tutti::c {
namespace {

using mpi::Combiner;
using mpi::Type;

/// The handle of a type that the program does not free.
MPI_Datatype provided(const Type* type) {
    return abi::handle_of<Kind::datatype>(type ? type->index() : mpi::null_index);
}

int fortran_kind(Combiner combiner, std::initializer_list<Count> numbers, MPI_Datatype* made) {
    return guarded([&] {
        if (std::all_of(numbers.begin(), numbers.end(), [](Count number) { return number == MPI_UNDEFINED; }))
            fail(ErrorClass::arg, "neither a precision nor a range is given");
        required(made, "newtype") = provided(&mpi::fortran_kind(combiner, numbers));
    });
}

} // namespace

int Type_commit(MPI_Datatype* handle) {
    return guarded([&] { object<Type>(required(handle, "datatype")).commit(); });
}

int Type_dup(MPI_Datatype old, MPI_Datatype* made) {
    return guarded(old, [&](Type& type) {
        MPI_Datatype& handle = required(made, "newtype");
        handle = MPI_DATATYPE_NULL;
        handle = abi::handle_of<Kind::datatype>(type.duplicate());
    });
}

int Type_free(MPI_Datatype* handle) {
    return guarded([&] {
        object<Type>(required(handle, "datatype")).free();
        *handle = null_handle<Type>();
    });
}

int Type_get_name(MPI_Datatype handle, char* name, int* length) {
    return get_name<mpi::Type>(handle, name, length, "MPI_DATATYPE_NULL");
}

int Type_set_name(MPI_Datatype handle, const char* name) {
    return set_name<mpi::Type>(handle, name);
}

int Type_size(MPI_Datatype handle, CountOut size) {
    return guarded(handle, [&](Type& type) { required(size, "size").set(type.layout().size()); });
}

int Type_get_extent(MPI_Datatype handle, Count* lower_bound, Count* extent) {
    return guarded(handle, [&](Type& type) {
        required(lower_bound, "lb") = type.layout().lower_bound();
        required(extent, "extent") = type.layout().extent();
    });
}

int Type_get_true_extent(MPI_Datatype handle, Count* lower_bound, Count* extent) {
    return guarded(handle, [&](Type& type) {
        required(lower_bound, "true_lb") = type.layout().true_lower_bound();
        required(extent, "true_extent") = type.layout().true_extent();
    });
}

int Type_extent(MPI_Datatype handle, Count* extent) {
    return guarded(handle, [&](Type& type) { required(extent, "extent") = type.layout().extent(); });
}

int Type_lb(MPI_Datatype handle, Count* bound) {
    return guarded(handle, [&](Type& type) { required(bound, "displacement") = type.layout().lower_bound(); });
}

int Type_ub(MPI_Datatype handle, Count* bound) {
    return guarded(handle, [&](Type& type) {
        required(bound, "displacement") = checked_add(type.layout().lower_bound(), type.layout().extent());
    });
}

int Type_create_f90_integer(int range, MPI_Datatype* made) {
    return fortran_kind(Combiner::f90_integer, {range}, made);
}

int Type_create_f90_real(int precision, int range, MPI_Datatype* made) {
    return fortran_kind(Combiner::f90_real, {precision, range}, made);
}

int Type_create_f90_complex(int precision, int range, MPI_Datatype* made) {
    return fortran_kind(Combiner::f90_complex, {precision, range}, made);
}

int Type_match_size(int type_class, int size, MPI_Datatype* handle) {
    return guarded([&] {
        const Count which = enumerator(type_classes, type_class, "typeclass", "MPI_TYPECLASS_");
        required(handle, "datatype") = provided(&mpi::type_of_size(static_cast<mpi::TypeClass>(which), size));
    });
}

int Type_get_value_index(MPI_Datatype value, MPI_Datatype index, MPI_Datatype* pair) {
    return guarded(
        [&] { required(pair, "pair_type") = provided(mpi::pair_type(object<Type>(value), object<Type>(index))); });
}

int Get_address(const void* location, Count* address) {
    return guarded([&] { required(address, "address") = reinterpret_cast<Count>(location); });
}

MPI_Aint Aint_add(Count base, Count displacement) {
    return static_cast<Count>(static_cast<std::uint64_t>(base) + static_cast<std::uint64_t>(displacement));
}

MPI_Aint Aint_diff(Count address, Count other) {
    return static_cast<Count>(static_cast<std::uint64_t>(address) - static_cast<std::uint64_t>(other));
}

} // namespace tutti::c
