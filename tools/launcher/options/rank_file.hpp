#pragma once

#include "launcher/hosts/host_list.hpp"
#include "launcher/options/rank_options.hpp"

namespace tutti::launcher {

/// Open MPI's file of lines such as "rank 0=alpha slot=1:0-2".
struct RankFile {
    /// `others` are the hosts that "+n0" and the like count in; null for this host alone.
    static RankFile read(const std::string& path, const HostList* others);

    /// With a mention for each rank, in order.
    HostList hosts;
    std::vector<std::vector<CoreChoice>> cores_by_rank;
};

/// The numbers in a list such as "0,4-7", in its order. Empty if it is no such list.
std::vector<std::int32_t> parse_cpu_numbers(std::string_view list);

} // namespace tutti::launcher
