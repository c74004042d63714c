#pragma once

#include "engine/process_set.hpp"
#include "memory/shared_arena.hpp"
#include "runtime/counter.hpp"

#include <atomic>
#include <optional>

namespace tutti::mpi::io {

/// A file's shared pointer: a counter in the shared memory of one process, its host, or in the registry if the file's
/// members are on several nodes.
class SharedPointer {
public:
    SharedPointer() = default;
    SharedPointer(const SharedPointer&) = delete;
    SharedPointer& operator=(const SharedPointer&) = delete;
    ~SharedPointer();

    /// Makes this process the host, and gives the address that the others attach.
    Count host(const engine::ProcessSet& members);
    /// The counter is mapped on first use.
    void attach(ProcessName host, Count address);

    Count load() { return advance(0); }
    void store(Count offset);
    /// Gives the offset that it had.
    Count advance(Count etypes);

private:
    std::atomic<Count>& counter();

    /// Serves until the pointer is hosted or attached, which a file of one process never needs.
    std::atomic<Count> own_ = 0;
    ProcessName host_;
    /// Zero while there is none, and negative for one in the registry.
    Count address_ = 0;
    bool is_host_ = false;
    memory::Mapping mapping_;
    std::optional<runtime::Counter> in_registry_;
};

} // namespace tutti::mpi::io
