#include "shmem/api.hpp"

#include <shmem.h>

namespace {

/// Open MPI's shmem_init starts MPI, and its programs rely on that.
[[gnu::constructor]] void behave_as_open_mpi() {
    tutti::shmem::start_mpi_too();
}

} // namespace

// Open MPI's predefined handles are variables, which executables copy when they are loaded.
extern "C" {
[[gnu::visibility("default")]] shmem_ctx_t oshmem_ctx_default = SHMEM_CTX_DEFAULT;
[[gnu::visibility("default")]] shmem_team_t oshmem_team_world = SHMEM_TEAM_WORLD;
[[gnu::visibility("default")]] shmem_team_t oshmem_team_shared = SHMEM_TEAM_SHARED;
}
