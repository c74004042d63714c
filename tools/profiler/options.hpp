#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tutti::profiler {

struct Options {
    std::string page = "report.html";
    /// Empty for none.
    std::string json;
    std::string trace_folder;
    std::optional<std::uint16_t> live_port;
    /// 0 if another launcher has started this process as one of the ranks.
    int ranks = 0;
    /// Which one, then.
    std::optional<int> own_rank;
    double ratio = 1.0 / 16;
    /// What follows mpiexec's -n N: its other options, the program and its arguments.
    std::vector<std::string> command;
    /// If it is set, print it and do nothing else.
    std::string answer;
};

/// Throws if they are wrong.
Options parse_options(std::span<const std::string> words);

} // namespace tutti::profiler
