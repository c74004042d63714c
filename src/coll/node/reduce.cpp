#include "base/settings.hpp"
#include "coll/node/node_segment.hpp"
#include "coll/order.hpp"
#include "engine/protocol/payload.hpp"

namespace tutti::coll {
namespace {

void pack_to(const Buffer& from, std::byte* to) {
    engine::Payload(from).export_to(0, std::span(to, from.bytes()));
}

void unpack_from(const std::byte* from, const Buffer& to) {
    engine::Payload(to).write(0, std::span(from, to.bytes()));
}

/// Cells hold the packed form, which has to be laid out again unless it is the type's own layout.
template <typename Packed>
[[gnu::noinline]] void combine_unpacked(const Team& team, const Reduction& reduction, const Buffer& own, Packed packed,
                                        const Buffer& result) {
    const Workspace operands(own.count, *own.type, team.size());
    for (int rank = 0; rank < team.size(); ++rank)
        if (rank != team.rank())
            unpack_from(packed(rank), operands[rank]);
    const auto operand = [&](int rank) { return rank == team.rank() ? own.base : operands[rank].base; };
    combine(reduction, team.size(), operand, result);
}

/// Combines `own` with every other member's operand, at `packed(rank)`. A member never reads its own cell back.
template <typename Packed>
void combine_cells(const Team& team, const Reduction& reduction, const Buffer& own, Packed packed,
                   const Buffer& result) {
    if (!own.is_contiguous() || own.type->true_lower_bound() != 0) [[unlikely]]
        return combine_unpacked(team, reduction, own, packed, result);
    const auto operand = [&](int rank) { return rank == team.rank() ? own.base : packed(rank); };
    combine(reduction, team.size(), operand, result);
}

/// One step, in which every member combines all operands, or the last to arrive does it for them.
void allreduce_in_one_step(NodeSegment& segment, Team& team, const Buffer& send, const Buffer& receive,
                           const Reduction& reduction) {
    const Count bytes = send.bytes();
    const auto cell = [&](int rank) { return segment.data(rank, bytes); };
    pack_to(send, segment.next_data(team.rank(), bytes));
    if (segment.arrive(team)) {
        combine_cells(team, reduction, send, cell, receive);
        pack_to(receive, cell(segment.last_cell()));
        segment.wait(team);
        return;
    }
    segment.wait(team);
    if (segment.counts_arrivals())
        unpack_from(cell(segment.last_cell()), receive);
    else
        combine_cells(team, reduction, send, cell, receive);
}

/// The vector goes in rounds of p slices, and member i combines slice i of each. Place i of a cell holds its owner's
/// operand for member i or, in member i's cell, the result of the round before. So r rounds take r + 1 steps, and each
/// member writes n bytes to the node segment and reads 2n.
[[gnu::noinline]] void reduce_in_slices(NodeSegment& segment, Team& team, const Buffer& send, const Buffer& receive,
                                        const Reduction& reduction, int root) {
    const Count most = elements_in(segment.cell_bytes() / team.size() & -cache_line, *send.type);
    const Count rounds = divide_rounding_up(send.count, most * team.size());
    const Count slice = divide_rounding_up(send.count, rounds * team.size());
    const Count place_bytes = round_up(slice * send.type->size(), cache_line);
    const auto slice_of = [&](const Buffer& vector, Count round, int rank) {
        return piece_of(vector, (round * team.size() + rank) * slice, slice);
    };
    const auto place_in = [&](int cell, int rank) { return segment.data(cell, place_bytes) + rank * place_bytes; };
    const auto next_place = [&](int rank) { return segment.next_data(team.rank(), place_bytes) + rank * place_bytes; };
    const auto operand = [&](int rank) { return place_in(rank, team.rank()); };
    const bool wants_result = root == everyone || root == team.rank();
    const Workspace unwanted(wants_result ? 0 : slice, *send.type);

    for (Count round = 0; round <= rounds; ++round) {
        for (int distance = 1; distance < team.size() && round < rounds; ++distance)
            pack_to(slice_of(send, round, team.ahead(distance)), next_place(team.ahead(distance)));
        segment.meet(team);
        if (round < rounds) {
            const Buffer own = slice_of(send, round, team.rank());
            const Buffer result =
                wants_result ? slice_of(receive, round, team.rank()) : unwanted[0].slice(0, own.count);
            combine_cells(team, reduction, own, operand, result);
            if (root != team.rank())
                pack_to(result, next_place(team.rank()));
        }
        for (int distance = 1; distance < team.size() && round > 0 && wants_result; ++distance) {
            const int from = team.ahead(distance);
            unpack_from(place_in(from, from), slice_of(receive, round - 1, from));
        }
    }
}

} // namespace

bool can_reduce(const NodeSegment& segment, const Team& team, const datatype::Datatype& type) {
    return round_up(type.size(), cache_line) * team.size() <= segment.cell_bytes();
}

void reduce(NodeSegment& segment, Team& team, const Buffer& send, const Buffer& receive, const Reduction& reduction,
            int root) {
    // When oversubscribed a step costs a turn of every process, which buys much more combining.
    constexpr Count oversubscription_factor = 8;
    const Count bytes = send.bytes();
    const bool is_short = bytes <= cache_line ||
                          (bytes <= segment.cell_bytes() &&
                           bytes * (team.size() - 1) <=
                               settings().board_one_step * (segment.is_oversubscribed() ? oversubscription_factor : 1));
    if (root == everyone && is_short)
        allreduce_in_one_step(segment, team, send, receive, reduction);
    else
        reduce_in_slices(segment, team, send, receive, reduction, root);
}

} // namespace tutti::coll
