#include "mpi/io/shared_pointer.hpp"

#include "bootstrap/job.hpp"

namespace tutti::mpi::io {
namespace {

os::SharedArena& arena_of(ProcessName process) {
    bootstrap::NodeShare* share = bootstrap::Job::current().node_share(process.job);
    if (!share || share->slot_of(process.rank) < 0)
        fail(ErrorClass::unsupported_operation,
             "only processes on the node of the file's rank 0 can use its shared pointer by themselves; "
             "use the ordered calls or explicit offsets");
    return share->arena();
}

} // namespace

SharedPointer::~SharedPointer() {
    if (is_host_)
        arena_of(host_).discard(address_, sizeof(Count));
}

Count SharedPointer::host() {
    const ProcessName self = bootstrap::Job::current().self();
    attach(self, arena_of(self).allocate(sizeof(Count)));
    is_host_ = true;
    return address_;
}

void SharedPointer::attach(ProcessName host, Count address) {
    host_ = host;
    address_ = address;
}

std::atomic<Count>& SharedPointer::counter() {
    if (address_ == 0)
        return own_;
    if (!mapping_.data())
        mapping_ = arena_of(host_).map(address_, sizeof(Count));
    return *reinterpret_cast<std::atomic<Count>*>(mapping_.data());
}

} // namespace tutti::mpi::io
