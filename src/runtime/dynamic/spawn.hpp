#pragma once

#include "runtime/protocol.hpp"

namespace tutti::runtime {

/// One program as MPI_Comm_spawn_multiple gives it. These keys of its info count, and others are ignored:
///     wdir     the folder to run in; by default the caller's current one
///     path     folders to search before PATH
///     env      lines of NAME=VALUE
///     prefix   an installation whose bin and lib go first in PATH and LD_LIBRARY_PATH; also ompi_prefix
///     host, arch   where it may run
///     soft     the numbers of processes that will do, as in "1,4:16:4"; the largest up to `max_count` is started
///     file     a file of further KEY=VALUE lines
struct SpawnItem {
    std::string command;
    std::vector<std::string> arguments;
    int max_count = 1;
    std::vector<std::pair<std::string, std::string>> info;
};

/// Throws an error of class spawn if a value cannot be used.
Program program_for(const SpawnItem& item);

struct SpawnResult {
    /// 0 if the spawn failed, in which case none of its processes is left and `reason` says why.
    JobId job = 0;
    int size = 0;
    std::string reason;
    /// For each process that was asked for, in order: success if it runs, and spawn if not.
    std::vector<ErrorClass> errors;
};

class Job;

/// The start of a child job, by one process. It is over once every child has made its Job, or one cannot.
class Spawn {
public:
    /// The children get the caller's environment, and `data` from Job::parent_data().
    Spawn(Job& job, const std::vector<SpawnItem>& items, std::string data);

    /// Null while the children are starting. On success the caller has attached their job.
    const SpawnResult* test(os::Deadline wait_until = registry::immediately);

private:
    void note_failure(const Error& error);

    Job& job_;
    std::optional<registry::Ticket> answer_;
    SpawnResult result_;
};

} // namespace tutti::runtime
