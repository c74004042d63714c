#pragma once

#include "c/arguments.hpp"
#include "mpi/comm/group_algebra.hpp"

namespace tutti::c {

using mpi::Group;

inline void give_group(MPI_Group* to, mpi::Members members, mpi::Session* session) {
    required(to, "the new group");
    *to = new_handle(Group::of(std::move(members), session));
}

/// `identical` is what the call says of the same members in the same order.
inline int comparison(mpi::Likeness likeness, int identical) {
    if (likeness == mpi::Likeness::identical)
        return identical;
    return likeness == mpi::Likeness::similar ? MPI_SIMILAR : MPI_UNEQUAL;
}

} // namespace tutti::c
