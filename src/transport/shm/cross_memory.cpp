#include "transport/shm/cross_memory.hpp"

#include "os/system.hpp"

#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

namespace tutti::transport::shm {

void allow_cross_memory(Doorbell& own, const ProcessName& signature, int ancestor) {
    // Valgrind cannot see another process's writes, and would call their bytes uninitialised.
    own.signature_address = os::is_under_valgrind() ? 0 : reinterpret_cast<std::uintptr_t>(&signature);
    own.pid = getpid();
    // Yama otherwise lets a process read only its own descendants.
    if (ancestor != 0)
        prctl(PR_SET_PTRACER, ancestor, 0, 0, 0);
}

bool try_read(const Doorbell& theirs, ProcessName from, std::uint64_t address, std::span<std::byte> to) {
    ProcessName signature;
    const std::array<iovec, 2> here{{{&signature, sizeof signature}, {to.data(), to.size()}}};
    const std::array<iovec, 2> there{{{reinterpret_cast<void*>(theirs.signature_address), sizeof signature},
                                      {reinterpret_cast<void*>(address), to.size()}}};
    const ssize_t bytes = process_vm_readv(theirs.pid, here.data(), here.size(), there.data(), there.size(), 0);
    return std::cmp_equal(bytes, sizeof signature + to.size()) && signature == from;
}

bool try_write(const Doorbell& theirs, ProcessName in, std::uint64_t address, std::span<const std::byte> from) {
    const iovec here{const_cast<std::byte*>(from.data()), from.size()};
    const iovec there{reinterpret_cast<void*>(address), from.size()};
    // An empty read checks the signature.
    return try_read(theirs, in, address, {}) &&
           std::cmp_equal(process_vm_writev(theirs.pid, &here, 1, &there, 1, 0), from.size());
}

} // namespace tutti::transport::shm
