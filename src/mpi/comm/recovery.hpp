#pragma once

#include "mpi/comm/communicator.hpp"
#include "mpi/request.hpp"

// The collective calls that work on a communicator that is revoked, or has lost members. Every member makes them in the
// same order, but need not order them among its other calls.
namespace tutti::mpi {

/// Completing it leaves in `flag` the bitwise and of the remote group's flags, and then throws in every member if one
/// is lost that not all had acknowledged.
Ref<Request> start_agreement(Communicator& on, int& flag);

/// The same groups in a new context, without the members that are lost.
Ref<Communicator> shrink(Communicator& parent);

struct Shrinking {
    /// It has all the parent's members until the request is completed.
    Ref<Communicator> result;
    Ref<Request> request;
};

Shrinking start_shrinking(Communicator& parent);

} // namespace tutti::mpi
