#pragma once

#include "c/arguments.hpp"
#include "mpi/info.hpp"

namespace tutti::c {

/// What an info argument holds. MPI_INFO_NULL holds nothing.
inline const mpi::Hints& hints(MPI_Info info) {
    static constinit Immortal<mpi::Hints> none;
    return info == MPI_INFO_NULL ? *none : object<mpi::Info>(info);
}

/// A new info object for the program, which it must free.
inline MPI_Info new_info(mpi::Hints contents) {
    return new_handle(make_ref<mpi::Info>(std::move(contents)));
}

inline void give_info(MPI_Info* to, mpi::Hints contents) {
    required(to, "the new info");
    *to = new_info(std::move(contents));
}

} // namespace tutti::c
