#include "mpi/io/shared_pointer.hpp"

#include "engine/liveness.hpp"
#include "rma/node_block.hpp"
#include "runtime/job.hpp"

namespace tutti::mpi::io {
namespace {

memory::SharedArena& arena_of(ProcessName process) {
    runtime::NodeShare* share = runtime::Job::current().node_share(process.job);
    if (!share)
        fail(ErrorClass::proc_aborted, "job {:08x}, which holds the file's shared pointer, has ended", process.job);
    return share->arena();
}

} // namespace

SharedPointer::~SharedPointer() {
    if (!is_host_ || in_registry_)
        return;
    // After a failure, the host can leave a collective close while others still use the counter.
    if (engine::has_failures())
        arena_of(host_).release_pages(address_, sizeof(Count));
    else
        arena_of(host_).discard(address_, sizeof(Count));
}

Count SharedPointer::host(const engine::ProcessSet& members) {
    static Count last_in_registry = 0;
    bool are_all_here = true;
    for (int rank = 0; are_all_here && rank < members.size(); ++rank)
        are_all_here = rma::is_on_this_node(members[rank]);
    const ProcessName self = runtime::Job::current().self();
    attach(self, are_all_here ? arena_of(self).allocate(sizeof(Count)) : --last_in_registry);
    is_host_ = true;
    return address_;
}

void SharedPointer::attach(ProcessName host, Count address) {
    host_ = host;
    address_ = address;
    if (address < 0 && !in_registry_)
        in_registry_.emplace(runtime::Job::current(), host, fmt::format("tutti.file.{}", -address));
}

void SharedPointer::store(Count offset) {
    if (in_registry_)
        in_registry_->store(offset);
    else
        counter().store(offset);
}

Count SharedPointer::advance(Count etypes) {
    return in_registry_ ? in_registry_->fetch_add(etypes) : counter().fetch_add(etypes);
}

std::atomic<Count>& SharedPointer::counter() {
    if (address_ == 0)
        return own_;
    if (!mapping_.data())
        mapping_ = arena_of(host_).map(address_, sizeof(Count));
    return *reinterpret_cast<std::atomic<Count>*>(mapping_.data());
}

} // namespace tutti::mpi::io
