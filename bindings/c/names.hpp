#pragma once

#include "c/arguments.hpp"

// The name calls of any kind T of object that has name() and set_name(std::string).
namespace tutti::c {

/// A name that is too long is cut, and trailing spaces do not count (MPI 5.0, section 7.8).
template <typename T>
int set_name(HandleOf<T> handle, const char* name) {
    return guarded(handle, [&](T& on) {
        const std::string_view kept = text(name, "the name").substr(0, MPI_MAX_OBJECT_NAME - 1);
        on.set_name(std::string(kept.substr(0, kept.find_last_not_of(' ') + 1)));
    });
}

/// The null handle has a name too, such as "MPI_COMM_NULL".
template <typename T>
int get_name(HandleOf<T> handle, char* name, int* length, const char* null_name) {
    const auto give = [&](std::string_view value) {
        required(length, "resultlen") = copy_text(value, &required(name, "the name"), MPI_MAX_OBJECT_NAME);
    };
    if (handle == null_handle<T>())
        return guarded([&] { give(null_name); });
    return guarded(handle, [&](T& on) { give(on.name()); });
}

} // namespace tutti::c
