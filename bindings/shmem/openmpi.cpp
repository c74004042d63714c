// Open MPI's predefined handles are variables, which executables copy when they are loaded.
#include <shmem.h>

extern "C" {
[[gnu::visibility("default")]] shmem_ctx_t oshmem_ctx_default = SHMEM_CTX_DEFAULT;
[[gnu::visibility("default")]] shmem_team_t oshmem_team_world = SHMEM_TEAM_WORLD;
[[gnu::visibility("default")]] shmem_team_t oshmem_team_shared = SHMEM_TEAM_SHARED;
}
