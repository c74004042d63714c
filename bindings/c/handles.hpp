#pragma once

#include "abi/abi.hpp"
#include "mpi/object.hpp"

// From a program's handles to the core's objects, and back.
namespace tutti::c {

using mpi::Kind;

template <typename T>
using HandleOf = abi::Handle<T::kind>;

[[noreturn, gnu::cold]] void reject_handle(Kind kind, Index index, ErrorClass error_class, const char* noun);

template <typename T>
HandleOf<T> null_handle() {
    return abi::handle_of<T::kind>(mpi::null_index);
}

/// The object that a handle names. Throws if it names none.
template <typename T>
[[gnu::always_inline]] inline T& object(HandleOf<T> handle) {
    const Index index = abi::index_of<T::kind>(handle);
    T* found = T::find(index);
    if (!found) [[unlikely]]
        reject_handle(T::kind, index, T::invalid, T::noun);
    return *found;
}

/// The same, but the null handle gives null.
template <typename T>
[[gnu::always_inline]] inline T* optional_object(HandleOf<T> handle) {
    return handle == null_handle<T>() ? nullptr : &object<T>(handle);
}

/// A new handle for the program, which it must free. No object gives the null handle.
template <typename T>
[[gnu::always_inline]] inline HandleOf<T> new_handle(const Ref<T>& object) {
    const Index index = object ? object->make_handle() : mpi::null_index;
    if constexpr (T::kind == Kind::request || T::kind == Kind::message)
        mpi::check::note_origin(T::kind, index);
    return abi::handle_of<T::kind>(index);
}

/// Takes back the program's handle to `object`, and sets its variable to the null handle.
template <typename T>
void free_handle(T& object, HandleOf<T>& handle) {
    object.free_handle();
    handle = null_handle<T>();
}

} // namespace tutti::c
