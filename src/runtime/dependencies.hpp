#pragma once

#include <string>
#include <vector>

namespace tutti::runtime {

struct Dependencies {
    /// The libraries' real paths.
    std::vector<std::string> found;
    /// The names that they were asked for by.
    std::vector<std::string> asked_for;
    /// The sonames that lead nowhere.
    std::vector<std::string> missing;
};

/// What the loader would load for a binary under mpiexec, directly or not. It maps the files, and runs none of them.
Dependencies list_dependencies(const std::string& path);

} // namespace tutti::runtime
