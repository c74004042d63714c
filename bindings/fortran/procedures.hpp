#pragma once

#include "fortran/arguments.hpp"
#include "fortran/descriptor.hpp"

// Fortran's procedures that have no counterpart in C. The generator exports each under the names that an ABI needs.
namespace tutti::fortran {

// NOLINTBEGIN(misc-definitions-in-headers): an alias must lie in the one unit that defines its target.
extern "C" {

void duplicate_address(MPI_Fint* /*object*/, MPI_Fint* /*keyval*/, MPI_Aint* /*state*/, const MPI_Aint* value,
                       MPI_Aint* copy, MPI_Fint* copied, MPI_Fint* ierror) {
    *copy = *value;
    *copied = 1;
    report(ierror, MPI_SUCCESS);
}

void duplicate_integer(MPI_Fint* /*object*/, MPI_Fint* /*keyval*/, MPI_Fint* /*state*/, const MPI_Fint* value,
                       MPI_Fint* copy, MPI_Fint* copied, MPI_Fint* ierror) {
    *copy = *value;
    *copied = 1;
    report(ierror, MPI_SUCCESS);
}

void copy_nothing(MPI_Fint* /*object*/, MPI_Fint* /*keyval*/, void* /*state*/, void* /*value*/, void* /*copy*/,
                  MPI_Fint* copied, MPI_Fint* ierror) {
    *copied = 0;
    report(ierror, MPI_SUCCESS);
}

void delete_nothing(MPI_Fint* /*object*/, MPI_Fint* /*keyval*/, void* /*value*/, void* /*state*/, MPI_Fint* ierror) {
    report(ierror, MPI_SUCCESS);
}

/// MPI_F_SYNC_REG works by being a call that the compiler cannot see into.
void do_nothing() {}

void size_of_element(const Descriptor* array, MPI_Fint* size, MPI_Fint* ierror) {
    *size = static_cast<MPI_Fint>(array->width());
    report(ierror, MPI_SUCCESS);
}

// The peers' MPI_SIZEOF has a procedure for each type.
#define TUTTI_SIZE_IS(bytes)                                                                                           \
    void size_is_##bytes(void* /*data*/, MPI_Fint* size, MPI_Fint* ierror) {                                           \
        *size = bytes;                                                                                                 \
        report(ierror, MPI_SUCCESS);                                                                                   \
    }
TUTTI_SIZE_IS(1)
TUTTI_SIZE_IS(2)
TUTTI_SIZE_IS(4)
TUTTI_SIZE_IS(8)
TUTTI_SIZE_IS(16)
TUTTI_SIZE_IS(32)

MPI_Fint equal(const MPI_Fint* left, const MPI_Fint* right) {
    return *left == *right ? 1 : 0;
}

MPI_Fint unequal(const MPI_Fint* left, const MPI_Fint* right) {
    return 1 - equal(left, right);
}

void convert_status(const MPI_Status* from, MPI_Status* to, MPI_Fint* ierror) {
    *to = *from;
    report(ierror, MPI_SUCCESS);
}
}
// NOLINTEND(misc-definitions-in-headers)

template <typename T>
void assign(const T* from, T* to) {
    *to = *from;
}

/// What gfortran keeps of each derived type, for polymorphic variables.
template <typename T>
struct TypeTable {
    int hash;
    std::size_t size = sizeof(T);
    const void* parent = nullptr;
    const T* initial_value = &zero;
    void (*copy)(const T*, T*) = &assign<T>;
    void (*finalize)() = nullptr;
    void (*deallocate)() = nullptr;

    static constexpr T zero{};
};

} // namespace tutti::fortran
