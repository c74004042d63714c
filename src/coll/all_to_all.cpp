#include "base/settings.hpp"
#include "coll/exchange.hpp"
#include "coll/levels.hpp"
#include "coll/tasks.hpp"
#include "coll/workspace.hpp"

namespace tutti::coll {
namespace {

enum class EmptyBlocks : std::uint8_t { sent, skipped };

int unless_skipped(int rank, const Buffer& block, EmptyBlocks empty) {
    return empty == EmptyBlocks::skipped && block.bytes() == 0 ? nobody : rank;
}

/// Every block goes straight to its receiver, all at once: one step of p (L + bT). Each process begins with another
/// partner, so none is flooded.
Task exchange_directly(Team& team, Blocks send, Blocks receive, EmptyBlocks empty) {
    const int partners = team.remote_size();
    const int nearest = team.is_split() ? 0 : 1;
    Batch batch(team);
    for (int distance = nearest; distance < partners; ++distance) {
        const int to = (team.rank() + distance) % partners;
        batch.send(send[to], unless_skipped(team.remote(to), send[to], empty));
    }
    for (int distance = nearest; distance < partners; ++distance) {
        const int from = (team.rank() + partners - distance) % partners;
        batch.receive(receive[from], unless_skipped(team.remote(from), receive[from], empty));
    }
    if (!team.is_split())
        team.copy(send[team.rank()], receive[team.rank()]);
    co_await batch.finish();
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

bool is_flat(const Team& team) {
    return team.is_split() || team.size() <= settings().coll_flat_ranks;
}

} // namespace

Task allgather(Team& team, const Buffer* send, const Blocks& receive) {
    const Buffer own = send ? *send : receive[team.rank()];
    if (const Hierarchy* nodes = team.hierarchy();
        nodes && receive.are_equal() && allgather_suits_levels(*nodes, receive[0].bytes()))
        return allgather_in_levels(team, own, receive, receive[0].bytes());
    if (is_flat(team))
        return exchange_directly(team, Blocks::repeating(own), receive, EmptyBlocks::sent);
    if (bytes_ahead(team, receive, 0, team.size()) / team.size() <= settings().coll_short_block)
        return allgather_by_bruck(team, own, receive);
    return allgather_by_ring(team, own, receive);
}

Task alltoall(Team& team, const Blocks* send, const Blocks& receive) {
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
