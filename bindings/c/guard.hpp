#pragma once

#include "c/handles.hpp"
#include "mpi/errors/errhandler.hpp"

#include <type_traits>

// The one place where the core's exceptions become error codes.
namespace tutti::c {

/// Raises an error on `sink`, or where errors with no object go if that is null. Gives the code for the call to return.
[[gnu::cold]] int raise(const std::exception& error, mpi::ErrorSink* sink);
/// Keeps an error's text for MPI_Error_string, and gives it with the call's name in front.
[[gnu::cold]] std::string remember(const std::exception& error);
/// The code that an error stands for.
[[gnu::cold]] int code_of(const std::exception& error);

/// The body of each function that is exported only so that binaries which name it load.
int unsupported();

/// A body returns nothing, or else the code that the call is to return.
template <typename Body, typename... Objects>
[[gnu::always_inline]] inline int run_body(Body& body, Objects&... objects) {
    if constexpr (std::is_void_v<decltype(body(objects...))>) {
        body(objects...);
        return MPI_SUCCESS;
    } else {
        return body(objects...);
    }
}

/// Runs a call whose errors belong to no object.
template <typename Body>
[[gnu::always_inline]] inline int guarded(Body body) {
    try {
        return run_body(body);
    } catch (const std::exception& error) {
        return raise(error, nullptr);
    }
}

template <typename Result, typename Lambda, typename T>
T parameter_of(Result (Lambda::*)(T&) const);

/// Runs a call on the object that `handle` names, whose kind is that of the body's parameter. Errors are raised on that
/// object if it has an error handler. A body that frees the object must do so last.
template <typename Body, typename T = decltype(parameter_of(&Body::operator()))>
[[gnu::always_inline]] inline int guarded(HandleOf<T> handle, Body body) {
    mpi::ErrorSink* sink = nullptr;
    try {
        T& found = object<T>(handle);
        if constexpr (std::is_base_of_v<mpi::ErrorSink, T>)
            sink = &found;
        return run_body(body, found);
    } catch (const std::exception& error) {
        return raise(error, sink);
    }
}

} // namespace tutti::c
