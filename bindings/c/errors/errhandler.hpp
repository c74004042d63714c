#pragma once

#include "c/arguments.hpp"

// The error-handler calls of any kind T of mpi::ErrorSink.
namespace tutti::c {

/// The handler that an argument names. Throws unless it may be set on a T.
template <typename T>
Ref<mpi::Errhandler> errhandler_for(MPI_Errhandler handle) {
    auto& handler = object<mpi::Errhandler>(handle);
    if (!handler.suits(T::kind))
        fail(ErrorClass::errhandler, "errhandler was not made for a {}", T::noun);
    return &handler;
}

/// Raises an error that has a handler but no object yet. The handler may be null.
int raise_through(mpi::Errhandler* handler, const std::exception& error);

/// Runs a call that makes a T, and whose errors go to the handler that it was given for that T.
template <typename T, typename Body>
int guarded_by(MPI_Errhandler errhandler, Body body) {
    Ref<mpi::Errhandler> handler;
    try {
        handler = errhandler_for<T>(errhandler);
        body(handler);
        return MPI_SUCCESS;
    } catch (const std::exception& error) {
        return raise_through(handler.get(), error);
    }
}

/// Calls the sink's handler with a code that the program chose.
void invoke_errhandler(mpi::ErrorSink& sink, int code);

template <typename T>
int create_errhandler(void (*function)(HandleOf<T>*, int*, ...), MPI_Errhandler* errhandler) {
    return guarded([&] {
        required(errhandler, "errhandler");
        if (!function)
            fail(ErrorClass::arg, "the handler's function is a null pointer");
        *errhandler = new_handle(make_ref<mpi::Errhandler>(T::kind, [function](Index index, int& code) {
            HandleOf<T> handle = abi::handle_of<T::kind>(index);
            // Handlers that were written for one of the peers read two more arguments, a message and a null pointer.
            function(&handle, &code, "", nullptr);
        }));
    });
}

template <typename T>
int set_errhandler(HandleOf<T> handle, MPI_Errhandler errhandler) {
    return guarded(handle, [&](T& on) { on.set_errhandler(errhandler_for<T>(errhandler)); });
}

template <typename T>
int get_errhandler(HandleOf<T> handle, MPI_Errhandler* errhandler) {
    return guarded(handle, [&](T& on) {
        required(errhandler, "errhandler");
        *errhandler = new_handle(Ref(&on.errhandler()));
    });
}

template <typename T>
int call_errhandler(HandleOf<T> handle, int code) {
    return guarded(handle, [&](T& on) { invoke_errhandler(on, code); });
}

} // namespace tutti::c
