#include "base/settings.hpp"
#include "coll/algorithms/all_to_all.hpp"
#include "coll/exchange.hpp"
#include "coll/hierarchy/levels.hpp"
#include "coll/node/node_segment.hpp"
#include "coll/tasks.hpp"
#include "coll/workspace.hpp"

namespace tutti::coll {
namespace {

/// The bytes in the blocks of `count` ranks, the first of which lies `distance` ahead.
Count bytes_ahead(const Team& team, const Blocks& blocks, int distance, int count) {
    if (blocks.are_equal())
        return count * blocks[0].bytes();
    Count bytes = 0;
    for (int index = 0; index < count; ++index)
        bytes += blocks[team.ahead(distance + index)].bytes();
    return bytes;
}

/// Bruck's: ceil(log2 p) L + nT. Each process holds the packed blocks of the ranks ahead of it, twice as many each
/// step.
Task allgather_by_bruck(Team& team, Buffer own, Blocks receive) {
    const Workspace stage(bytes_ahead(team, receive, 0, team.size()));
    const Buffer packed = stage[0];
    Count held = receive[team.rank()].bytes();
    team.copy(own, packed.slice(0, held));
    for (int distance = 1; distance < team.size(); distance *= 2) {
        const int count = std::min(distance, team.size() - distance);
        const Buffer incoming = packed.slice(held, bytes_ahead(team, receive, distance, count));
        co_await team.exchange(packed.slice(0, bytes_ahead(team, receive, 0, count)), team.behind(distance), incoming,
                               team.ahead(distance));
        held += incoming.count;
    }
    held = 0;
    for (int distance = 0; distance < team.size(); ++distance) {
        const Buffer block = receive[team.ahead(distance)];
        datatype::copy(packed.slice(held, block.bytes()), block);
        held += block.bytes();
    }
}

/// Ring: (p - 1) L + nT, between neighbours alone and with no staging.
Task allgather_by_ring(Team& team, Buffer own, Blocks receive) {
    team.copy(own, receive[team.rank()]);
    for (int step = 0; step < team.size() - 1; ++step)
        co_await team.exchange(receive[team.behind(step)], team.ahead(1), receive[team.behind(step + 1)],
                               team.behind(1));
}

} // namespace

Task allgather(Team& team, const Buffer* send, const Blocks& receive) {
    if (NodeSegment* segment = team.segment(); segment && receive.are_equal())
        return allgather(*segment, team, send, receive[0]);
    const Buffer own = send ? *send : receive[team.rank()];
    if (const Hierarchy* nodes = team.hierarchy();
        nodes && receive.are_equal() && allgather_suits_levels(*nodes, team.link(), receive[0].bytes()))
        return allgather_in_levels(team, own, receive, receive[0].bytes());
    if (is_flat(team))
        return exchange_directly(team, Blocks::repeating(own), receive, EmptyBlocks::sent);
    if (bytes_ahead(team, receive, 0, team.size()) / team.size() <= settings().coll_short_block)
        return allgather_by_bruck(team, own, receive);
    return allgather_by_ring(team, own, receive);
}

} // namespace tutti::coll
