#pragma once

#include "engine/awaiting.hpp"

namespace tutti::coll {
struct Purpose;
}

// What a waiting rank says of itself in a report, in MPI's terms.
namespace tutti::mpi {

class Communicator;
class Request;
struct Inbound;
struct Outbound;

using engine::Account;

Account account_of_receive(const Communicator& on, int source, int tag);
Account account_of_send(const Communicator& on, const Outbound& message);
Account account_of_collective(const Communicator& on, const coll::Purpose& purpose);
/// A call that has only a communicator to show.
Account account_of(const Communicator& on);
/// A request tells more than its existence by being an engine::Subject.
Account account_of(const Request& request);

/// Puts what a request does before its arguments.
Account labelled(std::string_view label, Account account);
Account operator+(Account first, const Account& second);

/// Lets the engine ask about threads, requests and other jobs.
void inform_engine();

} // namespace tutti::mpi
