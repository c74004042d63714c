#pragma once

#include <string>

/// The commands that look into the user's running jobs.
namespace tutti::command {

struct Query {
    /// "JOB" or "JOB:RANK"; empty for every job.
    std::string owner;
    /// Or prefix.
    std::string key;
    bool as_json = false;
};

void list_processes(const Query& query);
/// Prints where the ranks of a job, or of every job, stand.
void show_whereabouts(const Query& query);
void get_value(const Query& query);
void dump_values(const Query& query);
/// Prints the present values and then each change, until the owner ends.
void watch_values(const Query& query);

} // namespace tutti::command
