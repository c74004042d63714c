#include "c/arguments.hpp"
#include "c/info.hpp"
#include "mpi/window/allocation.hpp"

namespace tutti::c {

int Alloc_mem(Count size, MPI_Info info, void* base) {
    return guarded([&] {
        void*& pointer = required(static_cast<void**>(base), "baseptr");
        pointer = mpi::allocate_memory(non_negative(size, "size", ErrorClass::size), hints(info));
    });
}

int Free_mem(void* base) {
    return guarded([&] { mpi::free_memory(base); });
}

} // namespace tutti::c
