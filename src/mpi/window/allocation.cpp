#include "mpi/window/allocation.hpp"

#include "base/immortal.hpp"
#include "base/pointer_map.hpp"
#include "engine/runtime.hpp"
#include "mpi/window/window_hints.hpp"
#include "os/system.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace tutti::mpi {
namespace {

constinit Immortal<PointerMap<std::byte>> blocks;

/// Null unless it pays. With a network it does not: only private memory keeps its registration with a fabric.
void* try_allocate_shared(Count bytes, Count alignment) {
    engine::Runtime* runtime = engine::this_thread.lock->runtime;
    if (!runtime || runtime->main_channel().network() || runtime->job().size() == 1 ||
        bytes <= settings().eager_limit || alignment > ::getpagesize())
        return nullptr;
    // The kernel would grant any amount of shared memory.
    static const Count most = os::memory_share(runtime->job().own_share().size());
    return bytes <= most ? runtime->shared_heap().try_allocate(bytes) : nullptr;
}

} // namespace

void* allocate_memory(Count bytes, const Hints& hints) {
    const Count alignment = std::max(requested_alignment(hints), cache_line);
    void* memory = try_allocate_shared(bytes, alignment);
    if (!memory && ::posix_memalign(&memory, alignment, std::max<Count>(bytes, 1)) != 0)
        fail(ErrorClass::no_mem, "cannot allocate {} bytes aligned to {}", bytes, alignment);
    blocks->insert(reinterpret_cast<std::uintptr_t>(memory), static_cast<std::byte*>(memory));
    return memory;
}

void free_memory(void* memory) {
    const auto address = reinterpret_cast<std::uintptr_t>(memory);
    if (!memory)
        return;
    if (!blocks->find(address))
        fail(ErrorClass::base, "{:#x} did not come from MPI_Alloc_mem, or has been freed", address);
    blocks->erase(address);
    engine::Runtime* runtime = engine::this_thread.lock->runtime;
    if (!runtime || !runtime->shared_heap().try_free(static_cast<std::byte*>(memory)))
        std::free(memory);
}

} // namespace tutti::mpi
