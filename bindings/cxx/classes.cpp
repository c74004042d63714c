#include "cxx/classes.hpp"

#include "cxx/hooks.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

[[gnu::weak, gnu::visibility("default")]] extern const tutti::cxx::Slot datatype_table[] asm("_ZTVN3MPI8DatatypeE");

namespace tutti::cxx {

const Slot* virtuals_in(const Slot* table) {
    constexpr int header_slots = 2;
    static constexpr auto missing = [] {
        std::array<Slot, 96> slots{nullptr, nullptr, [] {}}; // The destructor has nothing to do.
        std::fill(slots.begin() + header_slots + 1, slots.end(), &missing_function);
        return slots;
    }();
    return (table != nullptr ? table : missing.data()) + header_slots;
}

void missing_function() {
    std::fputs("tutti: this program made a virtual call in the C++ bindings that MPI 3.0 removed, which Tutti lacks\n"
               "  hint: call the C function instead, as in MPI_Barrier(comm)\n",
               stderr);
    PMPI_Abort(MPI_COMM_WORLD, 1);
}

void set_operation(MPI_Op op, Slot function) {
    const auto thunk = [](void* in, void* in_out, int count, MPI_Datatype type, Slot user_function) {
        using Datatype = Object<MPI_Datatype>;
        reinterpret_cast<void (*)(const void*, void*, int, const Datatype&)>(user_function)(
            in, in_out, count, {virtuals_in(datatype_table), type});
    };
    tutti_internal_redirect_operation(op, thunk, function);
}

} // namespace tutti::cxx
