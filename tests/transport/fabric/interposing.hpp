// For a libfabric.so.1 that stands in front of the real one. It must also link forwarding.cpp.
#pragma once

#include <dlfcn.h>
#include <rdma/fi_domain.h>

#include <cstdint>
#include <list>

#define REAL(function) reinterpret_cast<decltype(&function)>(dlsym(real_libfabric(), #function))

inline void* real_libfabric() {
    static void* const library = dlopen(REAL_LIBFABRIC, RTLD_NOW | RTLD_LOCAL);
    return library;
}

template <typename Table>
struct Overridden {
    Table ours;
    Table theirs;
};

/// Replaces one object's table of functions by a copy, and gives that.
template <typename Table>
Table& take_over(Table*& in_use) {
    static auto& all = *new std::list<Overridden<Table>>;
    in_use = &all.emplace_back(Overridden<Table>{*in_use, *in_use}).ours;
    return *in_use;
}

/// For a table that has been taken over.
template <typename Table>
const Table& theirs(const Table* in_use) {
    return reinterpret_cast<const Overridden<Table>*>(in_use)->theirs;
}
