#include "base/settings.hpp"
#include "coll/node/steps.hpp"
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

/// Whoever wants the result combines all operands; or, if all want it, the last to arrive does that for them.
struct ReduceInOneStep {
    static constexpr Count count = 1;

    std::byte* cell(int rank) const { return segment.data(rank, bytes); }
    void combine_all() const {
        combine_cells(
            team, reduction, send, [this](int rank) { return cell(rank); }, receive);
    }

    void write(Count /*step*/) const { pack_to(send, segment.next_data(team.rank(), bytes)); }
    void close(Count /*step*/) {
        if (root != everyone)
            return;
        combine_all();
        pack_to(receive, cell(segment.last_cell()));
        has_result = true;
    }
    [[gnu::always_inline]] void read(Count /*step*/) const {
        if (root == everyone ? !segment.counts_arrivals() : root == team.rank())
            combine_all();
        else if (root == everyone && !has_result)
            unpack_from(cell(segment.last_cell()), receive);
    }

    NodeSegment& segment;
    Team& team;
    Buffer send;
    Buffer receive;
    const Reduction& reduction;
    int root;
    Count bytes = send.bytes();
    bool has_result = false;
};

/// The vector goes in rounds of p slices, and member i combines slice i of each. Place i of a cell holds its owner's
/// operand for member i or, in member i's cell, the result of the round before. So r rounds take r + 1 steps, and each
/// member writes n bytes to the segment and reads 2n.
struct ReduceInSlices {
    bool wants_result() const { return root == everyone || root == team.rank(); }
    Buffer slice_of(const Buffer& vector, Count round, int rank) const {
        return piece_of(vector, (round * team.size() + rank) * slice, slice);
    }
    std::byte* place_in(int cell, int rank) const { return segment.data(cell, place_bytes) + rank * place_bytes; }
    std::byte* next_place(int rank) const { return segment.next_data(team.rank(), place_bytes) + rank * place_bytes; }

    void write(Count round) const {
        for (int distance = 1; distance < team.size() && round < rounds; ++distance)
            pack_to(slice_of(send, round, team.ahead(distance)), next_place(team.ahead(distance)));
    }
    void read(Count round) {
        if (round < rounds) {
            const Buffer own = slice_of(send, round, team.rank());
            if (!wants_result() && !unwanted)
                unwanted = std::make_unique<Workspace>(slice, *send.type);
            const Buffer result = unwanted ? (*unwanted)[0].slice(0, own.count) : slice_of(receive, round, team.rank());
            combine_cells(
                team, reduction, own, [this](int rank) { return place_in(rank, team.rank()); }, result);
            if (root != team.rank())
                pack_to(result, next_place(team.rank()));
        }
        for (int distance = 1; distance < team.size() && round > 0 && wants_result(); ++distance) {
            const int from = team.ahead(distance);
            unpack_from(place_in(from, from), slice_of(receive, round - 1, from));
        }
    }

    NodeSegment& segment;
    Team& team;
    Buffer send;
    Buffer receive;
    const Reduction& reduction;
    int root;
    Count most = elements_in(segment.cell_bytes() / team.size() & -cache_line, *send.type);
    Count rounds = divide_rounding_up(send.count, most* team.size());
    Count slice = divide_rounding_up(send.count, rounds* team.size());
    Count place_bytes = round_up(slice * send.type->size(), cache_line);
    Count count = rounds + 1;
    std::unique_ptr<Workspace> unwanted{};
};

[[gnu::noinline]] engine::Task reduce_in_slices(NodeSegment& segment, Team& team, const Buffer& send,
                                                const Buffer& receive, const Reduction& reduction, int root) {
    return take_steps(segment, team, ReduceInSlices{segment, team, send, receive, reduction, root});
}

} // namespace

engine::Task reduce(NodeSegment& segment, Team& team, const Buffer& send, const Buffer& receive,
                    const Reduction& reduction, int root) {
    // When oversubscribed a step costs a turn of every process, which buys much more combining.
    constexpr Count oversubscription_factor = 8;
    const Count bytes = send.bytes();
    const bool is_short =
        bytes <= cache_line ||
        (bytes <= segment.cell_bytes() && (root == everyone || team.is_narrowed()) &&
         bytes * (team.size() - 1) <=
             settings().segment_one_step * (segment.is_oversubscribed() ? oversubscription_factor : 1));
    if (is_short)
        return take_steps(segment, team, ReduceInOneStep{segment, team, send, receive, reduction, root});
    return reduce_in_slices(segment, team, send, receive, reduction, root);
}

} // namespace tutti::coll
