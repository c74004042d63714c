#pragma once

#include "base/process_name.hpp"

#include <optional>
#include <string>

namespace tutti::runtime {

class Job;

/// Holds "JOB:FIRST:SIZE", with the job in hexadecimal, where the launcher gives each program a world of its own.
inline constexpr const char* world_variable = "TUTTI_WORLD";

/// Under `mpiexec --analyser`, the analyser's plan has it as 1. Each rank then gets the analyser's ranks in it, as
/// above.
inline constexpr const char* analyser_variable = "TUTTI_ANALYSER";

/// Consecutive ranks of a job.
struct RankRange {
    int first = 0;
    int size = 0;

    bool holds(int rank) const { return rank >= first && rank - first < size; }
};

std::string world_text(JobId job, RankRange world);
/// Nothing unless the text gives a world that holds `member`. A process may inherit another job's.
std::optional<RankRange> parse_world(std::string_view text, ProcessName member);

/// The ranks that make this process's MPI_COMM_WORLD, and OpenSHMEM's world: its job's, or under
/// `mpiexec --partition-worlds` its program's.
RankRange world_ranks(const Job& job);
/// The ranks of the job's analyser; none if it has no analyser.
RankRange analyser_ranks(const Job& job);
/// Whether this process sends its events to that.
bool is_watched(const Job& job);

} // namespace tutti::runtime
