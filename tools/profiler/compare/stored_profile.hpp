#pragma once

#include "base/numbers.hpp"

#include <map>
#include <optional>
#include <vector>

namespace tutti::profiler {

/// Times are seconds, and the mean over the ranks.
struct StoredUsage {
    double calls = 0;
    double bytes = 0;
    double time = 0;
    double waiting = 0;
};

struct StoredCall : StoredUsage {
    /// The time at each.
    std::map<std::string, double> sites;
};

/// What a comparison needs of a profile's JSON. Every release has written all of it.
struct StoredProfile {
    std::string path;
    std::string command;
    int ranks = 0;
    double time = 0;
    /// Nothing if it was taken from a running job.
    std::optional<int> exit_status;
    /// Outside calls.
    double computing = 0;
    std::map<std::string, StoredCall> calls;
};

/// Throws an error that says what is wrong with the file.
StoredProfile read_profile(const std::string& path);

} // namespace tutti::profiler
