#pragma once

#include "c/info.hpp"
#include "c/p2p/envelope.hpp"
#include "mpi/tool/events.hpp"

namespace tutti::c {

/// Gives the program the communicator that `make` returns, which may be null. If it throws, the handle is null.
template <typename Make>
void give_communicator(MPI_Comm* to, Make make) {
    required(to, "the new communicator") = MPI_COMM_NULL;
    const Ref<Communicator> made = make();
    *to = new_handle(made);
    if (made)
        mpi::tool::raise_event(mpi::tool::Event::communicator_created, *made);
}

/// The whole of a call that makes a communicator by `make(parent)`.
template <typename Make>
int derive_communicator(MPI_Comm parent, MPI_Comm* to, Make make) {
    return guarded(parent, [&](Communicator& from) { give_communicator(to, [&] { return make(from); }); });
}

/// Gives the communicator that `make` returns the hints in `info`, which is checked first.
template <typename Make>
Ref<Communicator> with_hints(MPI_Info info, Make make) {
    const Ref<mpi::Info> given = optional_object<mpi::Info>(info);
    Ref<Communicator> made = make();
    if (made && given)
        made->accept_hints(*given);
    return made;
}

} // namespace tutti::c
