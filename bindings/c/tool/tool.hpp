#pragma once

#include "c/arguments.hpp"
#include "mpi/tool/interface.hpp"

#include <algorithm>

// What the calls of the tool interface, MPI_T, share. They return codes of their own and call no error handler.
namespace tutti::c::tool {

using namespace mpi::tool;

/// The code for what a call threw.
int code_for(const std::exception& error);

template <typename Body>
int call(Body body) {
    if (!is_initialized())
        return MPI_T_ERR_NOT_INITIALIZED;
    try {
        body();
        return MPI_SUCCESS;
    } catch (const std::exception& error) {
        return code_for(error);
    }
}

/// The calls that describe something skip each output that is a null pointer.
template <typename T>
void give(T* to, std::type_identity_t<T> value) {
    if (to)
        *to = value;
}

/// MPI 5.0, section 15.3.3.
inline void give(char* to, int* length, std::string_view value) {
    if (!length)
        return;
    if (!to)
        *length = 0;
    offer_text(value, to, *length, "a string");
}

/// The whole of a call that counts.
inline int give_count(int* to, std::size_t count) {
    return call([&] { required(to, "the count") = static_cast<int>(count); });
}

/// The whole of a call that finds the row for which `is_named(row, name)` holds.
template <typename Table, typename IsNamed>
int give_index(const Table& table, const char* name, int* index, IsNamed is_named) {
    return call([&] {
        const std::string_view wanted = text(name, "name");
        const auto found =
            std::find_if(std::begin(table), std::end(table), [&](auto& each) { return is_named(each, wanted); });
        if (found == std::end(table))
            throw Refused(Refusal::invalid_name);
        required(index, "the index") = static_cast<int>(found - std::begin(table));
    });
}

template <typename AbiHandle>
Handle bits(AbiHandle handle) {
    return reinterpret_cast<Handle>(handle);
}

template <typename AbiHandle>
void give_handle(AbiHandle& to, Handle handle) {
    to = reinterpret_cast<AbiHandle>(handle);
}

/// The one enumeration that there is: the names of an event's elements.
MPI_T_enum event_elements();

} // namespace tutti::c::tool
