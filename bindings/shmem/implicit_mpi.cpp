// Open MPI's shmem_init starts MPI, and its programs rely on that. This file is part of its ABI's core library.
#include "mpi/world.hpp"
#include "shmem/api.hpp"

namespace tutti {
namespace {

[[gnu::constructor]] void start_mpi_with_shmem() {
    const auto start = [](shmem::ThreadLevel level) {
        mpi::world::initialize_implicitly(static_cast<mpi::ThreadLevel>(level));
    };
    shmem::companion = {start, mpi::world::finalize_if_implicit};
}

} // namespace
} // namespace tutti
