#pragma once

#include "base/process_name.hpp"

#include <optional>
#include <string>

namespace tutti::runtime {

class Job;

/// Holds "JOB:FIRST:SIZE", with the job in hexadecimal, where the launcher gives each program a world of its own.
inline constexpr const char* world_variable = "TUTTI_WORLD";

/// Consecutive ranks of a job.
struct RankRange {
    int first = 0;
    int size = 0;
};

std::string world_text(JobId job, RankRange world);
/// Nothing unless the text gives a world that holds `member`. A process may inherit another job's.
std::optional<RankRange> parse_world(std::string_view text, ProcessName member);

/// The ranks that make this process's MPI_COMM_WORLD, and OpenSHMEM's world: its job's, or under
/// `mpiexec --partition-worlds` its program's.
RankRange world_ranks(const Job& job);

} // namespace tutti::runtime
