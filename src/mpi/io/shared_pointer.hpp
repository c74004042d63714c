#pragma once

#include "base/process_name.hpp"
#include "os/shared_arena.hpp"

#include <atomic>

namespace tutti::mpi::io {

/// A file's shared pointer: a counter in the shared memory of one process, its host. Only counter() knows how a member
/// reaches it, and it fails for a member on another node.
class SharedPointer {
public:
    SharedPointer() = default;
    SharedPointer(const SharedPointer&) = delete;
    SharedPointer& operator=(const SharedPointer&) = delete;
    ~SharedPointer();

    /// Makes this process the host, and gives the address that the others attach.
    Count host();
    /// The counter is mapped on first use.
    void attach(ProcessName host, Count address);

    Count load() { return counter().load(); }
    void store(Count offset) { counter().store(offset); }
    /// Gives the offset that it had.
    Count advance(Count etypes) { return counter().fetch_add(etypes); }

private:
    std::atomic<Count>& counter();

    /// Serves until the pointer is hosted or attached, which a file of one process never needs.
    std::atomic<Count> own_ = 0;
    ProcessName host_;
    /// Zero while there is none.
    Count address_ = 0;
    bool is_host_ = false;
    os::Mapping mapping_;
};

} // namespace tutti::mpi::io
