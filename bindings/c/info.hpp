#pragma once

#include "c/arguments.hpp"
#include "mpi/info/info.hpp"

namespace tutti::c {

/// What an info argument holds. MPI_INFO_NULL holds nothing.
inline const mpi::Hints& hints(MPI_Info info) {
    static constinit Immortal<mpi::Hints> none;
    return info == MPI_INFO_NULL ? *none : object<mpi::Info>(info);
}

/// A new info object for the program, which it must free. Keys that are too long for the ABI are left out.
inline MPI_Info new_info(const mpi::Hints& contents) {
    const auto info = make_ref<mpi::Info>(contents);
    for (const mpi::Hints::Entry& entry : contents.entries())
        if (entry.key.size() >= MPI_MAX_INFO_KEY)
            info->erase(entry.key);
    return new_handle(info);
}

inline void give_info(MPI_Info* to, const mpi::Hints& contents) {
    required(to, "the new info");
    *to = new_info(contents);
}

} // namespace tutti::c
