#include "mpi/comm/introduction.hpp"

#include "base/wire.hpp"
#include "mpi/comm/group_algebra.hpp"
#include "runtime/dynamic/listener.hpp"
#include "runtime/job.hpp"

#include <algorithm>

namespace tutti::mpi {
namespace {

using runtime::ProcessTable;

struct Introduction {
    engine::ContextId id = 0;
    std::string packed_processes;
    std::vector<runtime::ListenerAddress> listeners;

    static auto wire(auto& self) { return std::tie(self.id, self.packed_processes, self.listeners); }
};

} // namespace

std::string introduce(const ProcessSet& group, engine::ContextId id) {
    const std::vector<ProcessName> names = group.names();
    return wire::encode(Introduction{id, runtime::Job::current().processes().pack(names),
                                     runtime::listeners_to(runtime::Job::current(), names)});
}

std::string swap_introductions(const ProcessSet& local, const std::function<std::string(const std::string&)>& swap) {
    const engine::ContextId own_id = engine::fresh_context_id();
    auto theirs = wire::decode<Introduction>(swap(introduce(local, own_id)));
    theirs.id = std::min(theirs.id, own_id);
    return wire::encode(theirs);
}

Members unpack_group(ProcessTable& table, std::string_view packed) {
    std::vector<ProcessName> names;
    for (const ProcessTable::Unpacked& process : table.unpack(packed))
        names.push_back(process.name);
    std::vector<ProcessName> sorted = names;
    std::ranges::sort(sorted);
    if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
        fail(ErrorClass::other, "the remote group names rank {} of job {:08x} twice", twice->rank, twice->job);
    return make_ref<ProcessSet>(std::move(names));
}

Ref<Communicator> join_introduced(const Members& local, Session* session, std::string_view introduction) {
    const auto theirs = wire::decode<Introduction>(introduction);
    runtime::learn_listeners(runtime::Job::current().self().job, theirs.listeners);
    const Members remote = unpack_group(runtime::Job::current().processes(), theirs.packed_processes);
    if (const int common = count_common(*local, *remote); common > 0)
        fail(ErrorClass::comm, "the local and remote groups have {} processes in common", common);
    return make_ref<Communicator>(local, remote, theirs.id, session);
}

} // namespace tutti::mpi
