#include "coll/node/fan_in_tree.hpp"

#include <algorithm>
#include <map>

namespace tutti::coll {

Locality Locality::of(const os::Placement& placement) {
    const auto instance = [&](std::string_view kind) {
        return placement[std::ranges::find(os::hardware_kinds, kind) - os::hardware_kinds.begin()];
    };
    return {instance("Package"), instance("NUMANode"), instance("L3Cache")};
}

FanInTree FanInTree::of(std::span<const Locality> members, int rank) {
    const Locality own = members[rank];
    const auto cluster_of = [](const Locality& place) { return std::pair(place.package, place.numa_domain); };
    std::map<Locality, int> counts;
    for (const Locality& member : members)
        ++counts[member];

    FanInTree tree;
    for (const auto& [place, count] : counts) {
        if (cluster_of(place) == cluster_of(own)) {
            // A cluster takes the number of its first group.
            if (tree.cluster_size == 0)
                tree.cluster = tree.groups;
            tree.cluster_size += count;
        }
        if (place == own) {
            const int nth = static_cast<int>(std::ranges::count(members.first(rank), own)) / largest_group;
            tree.group = tree.groups + nth;
            tree.group_size = std::min(largest_group, count - nth * largest_group);
        }
        tree.groups += (count + largest_group - 1) / largest_group;
    }
    return tree;
}

} // namespace tutti::coll
