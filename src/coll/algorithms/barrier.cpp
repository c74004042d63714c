#include "coll/exchange.hpp"
#include "coll/hierarchy/levels.hpp"
#include "coll/node/node_segment.hpp"
#include "coll/tasks.hpp"

namespace tutti::coll {
namespace {

/// Dissemination: ceil(log2 p) L.
Task barrier_by_dissemination(Team& team) {
    const Buffer nothing;
    for (int distance = 1; distance < team.size(); distance *= 2)
        co_await team.exchange(nothing, team.ahead(distance), nothing, team.behind(distance));
}

} // namespace

Task barrier(Team& team) {
    if (NodeSegment* segment = team.segment())
        return barrier(*segment, team);
    if (team.hierarchy())
        return barrier_in_levels(team);
    return barrier_by_dissemination(team);
}

} // namespace tutti::coll
