#pragma once

#include "face/mpi.h"

#include <array>

// The C++ bindings that MPI 3.0 removed are mostly inline in the peers' headers. These libraries hold the rest: the
// predefined objects and a few functions. The classes here have the peers' names and layout, for the linker's sake.
namespace tutti::cxx {

using Slot = void (*)();

/// Laid out as a class with virtual functions and one member.
template <typename Handle>
struct Object {
    const Slot* virtuals;
    Handle handle;
};

/// What an object points to, given the table of its class. That is null if the program does not hold one.
const Slot* virtuals_in(const Slot* table);

/// Ends the job, and says that the function is missing.
void missing_function();
inline void trivial_destructor() {}

/// The table of a class whose destructor does nothing, and whose other virtual functions are missing.
template <std::size_t Slots>
constexpr std::array<Slot, Slots> table_of_missing_functions() {
    std::array<Slot, Slots> table{nullptr, nullptr, &trivial_destructor};
    for (std::size_t slot = 3; slot < Slots; ++slot)
        table[slot] = &missing_function;
    return table;
}

/// Makes `op` call an MPI::User_function.
void set_operation(MPI_Op op, Slot function);

} // namespace tutti::cxx

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming)
namespace MPI {

struct Datatype : tutti::cxx::Object<MPI_Datatype> {
    void Free();
};

using User_function = void(const void* in, void* in_out, int count, const Datatype& type);

} // namespace MPI
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
