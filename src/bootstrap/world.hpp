#pragma once

namespace tutti::bootstrap {

/// Holds "JOB:FIRST:SIZE", with the job in hexadecimal, where the launcher gives each program a world of its own.
inline constexpr const char* world_variable = "TUTTI_WORLD";

/// Consecutive ranks of a job.
struct RankRange {
    int first = 0;
    int size = 0;
};

/// The ranks that make this process's MPI_COMM_WORLD, and OpenSHMEM's world: its job's, or under
/// `mpiexec --partition-worlds` its program's.
RankRange world_ranks();

} // namespace tutti::bootstrap
