#include "coll/algorithms/all_to_all.hpp"

#include "base/settings.hpp"
#include "coll/exchange.hpp"
#include "coll/node/node_segment.hpp"
#include "coll/tasks.hpp"
#include "coll/workspace.hpp"

namespace tutti::coll {
namespace {

int unless_skipped(int rank, const Buffer& block, EmptyBlocks empty) {
    return empty == EmptyBlocks::skipped && block.bytes() == 0 ? nobody : rank;
}

/// Pairs swap their blocks in p steps, p (L + bT), with room for one block.
Task alltoall_in_place(Team& team, Blocks blocks, EmptyBlocks empty) {
    for (int step = 0; step < team.size(); ++step) {
        const int partner = (step + team.size() - team.rank()) % team.size();
        const Buffer block = blocks[partner];
        if (partner == team.rank() || unless_skipped(partner, block, empty) == nobody)
            continue;
        const Workspace saved(block.bytes());
        datatype::copy(block, saved[0]);
        co_await team.exchange(saved[0], partner, block, partner);
    }
}

/// Bruck's: ceil(log2 p) (L + pbT / 2). Slot i holds the block that has i ranks to go, and moves once for each bit of
/// i.
Task alltoall_by_bruck(Team& team, Blocks send, Blocks receive) {
    const Count bytes = receive[0].bytes();
    const Workspace slots(bytes, team.size());
    const Workspace parcels(team.size() / 2 * bytes, 2);
    for (int slot = 0; slot < team.size(); ++slot)
        team.copy(send[team.ahead(slot)], slots[slot]);
    for (int bit = 1; bit < team.size(); bit *= 2) {
        Count filled = 0;
        for (int slot = bit; slot < team.size(); slot = (slot + 1) | bit, filled += bytes)
            datatype::copy(slots[slot], parcels[0].slice(filled, bytes));
        co_await team.exchange(parcels[0].slice(0, filled), team.ahead(bit), parcels[1].slice(0, filled),
                               team.behind(bit));
        filled = 0;
        for (int slot = bit; slot < team.size(); slot = (slot + 1) | bit, filled += bytes)
            datatype::copy(parcels[1].slice(filled, bytes), slots[slot]);
    }
    for (int slot = 0; slot < team.size(); ++slot)
        datatype::copy(slots[slot], receive[team.behind(slot)]);
}

/// The partners of a direct exchange, by their distance.
struct Partners {
    int to(int distance) const { return wrap(rank + distance, count); }
    int from(int distance) const { return wrap(rank + count - distance, count); }

    int rank;
    int count;
};

/// From these distances on.
Task exchange_rest(Team& team, Blocks send, Blocks receive, EmptyBlocks empty, int unsent, int unreceived,
                   bool copies_own) {
    const Partners partners{team.rank(), team.remote_size()};
    Batch batch(team);
    for (; unsent < partners.count; ++unsent) {
        const int to = partners.to(unsent);
        batch.send(send[to], unless_skipped(team.remote(to), send[to], empty));
    }
    for (; unreceived < partners.count; ++unreceived) {
        const int from = partners.from(unreceived);
        batch.receive(receive[from], unless_skipped(team.remote(from), receive[from], empty));
    }
    if (copies_own)
        team.copy(send[team.rank()], receive[team.rank()]);
    co_await batch.finish();
}

} // namespace

Task exchange_directly(Team& team, const Blocks& send, const Blocks& receive, EmptyBlocks empty) {
    const Partners partners{team.rank(), team.remote_size()};
    const int nearest = team.is_split() ? 0 : 1;
    int distance = nearest;
    for (; distance < partners.count; ++distance) {
        const int to = partners.to(distance);
        if (unless_skipped(to, send[to], empty) != nobody && !team.try_send(send[to], team.remote(to)))
            break;
    }
    if (distance < partners.count || team.is_split() || send[team.rank()].bytes() > short_copy_bytes)
        return exchange_rest(team, send, receive, empty, distance, nearest, !team.is_split());
    team.copy(send[team.rank()], receive[team.rank()]);
    for (distance = nearest; distance < partners.count; ++distance) {
        const int from = partners.from(distance);
        if (unless_skipped(from, receive[from], empty) != nobody && !team.try_receive(receive[from], from))
            return exchange_rest(team, send, receive, empty, partners.count, distance, false);
    }
    return {};
}

bool is_flat(const Team& team) {
    return team.is_split() || team.size() <= settings().coll_flat_ranks;
}

Task alltoall(Team& team, const Blocks* send, const Blocks& receive) {
    if (NodeSegment* segment = team.segment()) {
        const Buffer first = send ? (*send)[0] : Buffer{};
        return alltoall(*segment, team, send ? &first : nullptr, receive[0]);
    }
    if (!is_flat(team) && receive[0].bytes() <= settings().coll_short_block)
        return alltoall_by_bruck(team, send ? *send : receive, receive);
    if (!send)
        return alltoall_in_place(team, receive, EmptyBlocks::sent);
    return exchange_directly(team, *send, receive, EmptyBlocks::sent);
}

Task alltoallv(Team& team, const Blocks* send, const Blocks& receive) {
    if (!send)
        return alltoall_in_place(team, receive, EmptyBlocks::skipped);
    return exchange_directly(team, *send, receive, EmptyBlocks::skipped);
}

} // namespace tutti::coll
