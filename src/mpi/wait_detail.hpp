#pragma once

#include "engine/progress/awaiting.hpp"

namespace tutti::coll {
struct CallSignature;
}

// What a waiting rank says of itself in a report, in MPI's terms.
namespace tutti::mpi {

class Communicator;
class Request;
struct Inbound;
struct Outbound;

using engine::WaitDetail;

WaitDetail wait_detail_of_receive(const Communicator& on, int source, int tag);
WaitDetail wait_detail_of_send(const Communicator& on, const Outbound& message);
WaitDetail wait_detail_of_collective(const Communicator& on, const coll::CallSignature& signature);
/// A call that has only a communicator to show.
WaitDetail wait_detail_of(const Communicator& on);
/// A request tells more than its existence by being an engine::Subject.
WaitDetail wait_detail_of(const Request& request);

/// Puts what a request does before its arguments.
WaitDetail labelled(std::string_view label, WaitDetail wait_detail);
WaitDetail operator+(WaitDetail first, const WaitDetail& second);

/// Lets the engine ask about threads, requests and other jobs.
void inform_engine();

} // namespace tutti::mpi
