#pragma once

#include "mpi/comm/communicator.hpp"
#include "runtime/process_table.hpp"

#include <functional>

// An introduction is the text from which a group makes an intercommunicator: its id, and the remote processes.
namespace tutti::mpi {

std::string introduce(const engine::ProcessSet& group, engine::ContextId id);

/// For a leader. `swap` takes the introduction of `local` to the other leader, and returns that one's. The result is
/// the latter, with the id on which the two agree.
std::string swap_introductions(const engine::ProcessSet& local,
                               const std::function<std::string(const std::string&)>& swap);

/// Sends nothing. Throws if the groups overlap, or their hosts' data differ in form.
Ref<Communicator> join_introduced(const Members& local, Session* session, std::string_view introduction);

/// The group that another process has packed, whose members it adds to `table`. Throws if it is none.
Members unpack_group(runtime::ProcessTable& table, std::string_view packed);

} // namespace tutti::mpi
