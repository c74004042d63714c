#pragma once

#include <string>
#include <vector>

namespace tutti::command {

struct Dependencies {
    /// The libraries' real paths.
    std::vector<std::string> found;
    /// The sonames that lead nowhere.
    std::vector<std::string> missing;
};

/// What the loader would load for a binary under mpiexec, directly or not. It maps the files, and runs none of them.
Dependencies list_dependencies(const std::string& path);

} // namespace tutti::command
