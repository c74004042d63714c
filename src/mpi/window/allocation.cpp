#include "mpi/window/allocation.hpp"

#include "base/immortal.hpp"
#include "base/pointer_map.hpp"
#include "mpi/window/window_hints.hpp"

#include <algorithm>
#include <cstdlib>

namespace tutti::mpi {
namespace {

constinit Immortal<PointerMap<std::byte>> blocks;

} // namespace

void* allocate_memory(Count bytes, const Hints& hints) {
    const Count alignment = std::max(requested_alignment(hints), cache_line);
    void* memory = nullptr;
    if (::posix_memalign(&memory, alignment, std::max<Count>(bytes, 1)) != 0)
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
    std::free(memory);
}

} // namespace tutti::mpi
