#include "cxx/classes.hpp"

#include "cxx/operation_hook.hpp"

#include <cstdio>

[[gnu::weak, gnu::visibility("default")]] extern const tutti::cxx::Slot datatype_table[] asm("_ZTVN3MPI8DatatypeE");

namespace tutti::cxx {

const Slot* virtuals_in(const Slot* table) {
    static constexpr auto missing = table_of_missing_functions<96>();
    constexpr int header_slots = 2;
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
        reinterpret_cast<MPI::User_function*>(user_function)(in, in_out, count, {{virtuals_in(datatype_table), type}});
    };
    tutti_internal_redirect_operation(op, thunk, function);
}

} // namespace tutti::cxx

void MPI::Datatype::Free() {
    MPI_Type_free(&handle);
}
