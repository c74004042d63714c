#pragma once

#include "abi/caller.hpp"
#include "fortran/attributes.hpp"

// C callbacks that call Fortran's procedures.
namespace tutti::fortran {

using Procedure = void (*)();

/// Calls a procedure, which takes every argument by address.
template <typename... Arguments>
void invoke(Procedure procedure, Arguments*... arguments) {
    const abi::Caller none{nullptr};
    reinterpret_cast<void (*)(Arguments * ...)>(procedure)(arguments...);
}

/// Calls a procedure whose last argument is `ierror`, and returns that.
template <typename... Arguments>
int invoke_for_error(Procedure procedure, Arguments*... arguments) {
    MPI_Fint error = MPI_SUCCESS;
    invoke(procedure, arguments..., &error);
    return error;
}

using Closure = abi::FortranClosure;

template <Kind K, typename Integer>
int copy_attribute(abi::Handle<K> object, int keyval, void* extra, void* attribute, void* copy, int* copied) {
    const auto& closure = *static_cast<const Closure*>(extra);
    MPI_Fint integer = to_integer<K>(object);
    auto state = static_cast<Integer>(closure.state);
    auto value = static_cast<Integer>(reinterpret_cast<MPI_Aint>(attribute));
    Integer result = 0;
    *copied = 0;
    const int error = invoke_for_error(closure.procedures[0], &integer, &keyval, &state, &value, &result, copied);
    *static_cast<void**>(copy) = result == value ? attribute : reinterpret_cast<void*>(MPI_Aint{result});
    return error;
}

template <Kind K, typename Integer>
int delete_attribute(abi::Handle<K> object, int keyval, void* attribute, void* extra) {
    const auto& closure = *static_cast<const Closure*>(extra);
    MPI_Fint integer = to_integer<K>(object);
    auto state = static_cast<Integer>(closure.state);
    auto value = static_cast<Integer>(reinterpret_cast<MPI_Aint>(attribute));
    return invoke_for_error(closure.procedures[1], &integer, &keyval, &value, &state);
}

/// A generalised request's procedures get the caller's own variable as their state, as they do from the peers.
struct RequestClosure {
    std::array<Procedure, 3> procedures;
    MPI_Aint* state;
};

int query_request(void* extra, MPI_Status* status);
/// Deletes the RequestClosure.
int free_request(void* extra);
int cancel_request(void* extra, int complete);

/// Generated, since a program may have its own address for each of the procedure's names.
bool is_null_conversion(Procedure procedure);
int datarep_extent(MPI_Datatype type, MPI_Aint* extent, void* extra);

template <int Position, typename Integer>
int convert_data(void* user, MPI_Datatype type, Integer count, void* file, MPI_Offset position, void* extra) {
    Closure closure = *static_cast<const Closure*>(extra);
    MPI_Fint integer = to_integer<Kind::datatype>(type);
    return invoke_for_error(closure.procedures[Position], user, &integer, &count, file, &position, &closure.state);
}

template <int Position, typename Integer>
auto conversion(Procedure procedure) {
    return is_null_conversion(procedure) ? nullptr : &convert_data<Position, Integer>;
}

// Operations and error handlers have no extra state, so each distinct procedure takes one of a fixed set of C
// functions. Once those have run out, these say so and return null, which the call refuses.
template <typename Integer>
auto operation(Procedure procedure) -> void (*)(void*, void*, Integer*, MPI_Datatype*);
template <Kind K>
auto error_handler(Procedure procedure) -> void (*)(abi::Handle<K>*, int*, ...);

} // namespace tutti::fortran
