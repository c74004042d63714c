#pragma once

#include "runtime/hang/wait_state.hpp"

#include <map>

namespace tutti::runtime {

/// Gives each site its name: "solver.c:41", or as much as its file and addr2line can tell in the time given.
void name_sites(std::map<Site, std::string>& names, std::chrono::seconds patience = std::chrono::seconds(2));

} // namespace tutti::runtime
