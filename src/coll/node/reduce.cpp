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
bool is_own_packed_form(const Buffer& buffer) {
    return buffer.is_contiguous() && buffer.type->true_lower_bound() == 0;
}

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
    if (!is_own_packed_form(own)) [[unlikely]]
        return combine_unpacked(team, reduction, own, packed, result);
    const auto operand = [&](int rank) { return rank == team.rank() ? own.base : packed(rank); };
    combine(reduction, team.size(), operand, result);
}

/// Among a few members, whoever wants the result combines all operands.
struct ReduceInOneStep {
    static constexpr Count count = 1;

    void write(Count /*step*/) const { pack_to(send, segment.next_data(team.rank(), bytes)); }
    [[gnu::always_inline]] void read(Count /*step*/) const {
        if (root == everyone || root == team.rank())
            combine_cells(
                team, reduction, send, [this](int rank) { return segment.data(rank, bytes); }, receive);
    }

    NodeSegment& segment;
    Team& team;
    Buffer send;
    Buffer receive;
    const Reduction& reduction;
    int root;
    Count bytes = send.bytes();
};

/// Among many, the last to arrive at each node of the tree combines its children, in the cell of the first.
struct ReduceUpTree : ReduceInOneStep {
    void merge(const FanInNode& node) const {
        const auto cell = [&](int child) { return segment.data(node.firsts[child], bytes); };
        if (is_own_packed_form(send))
            return combine(reduction, node.children, cell, {cell(0), send.count, send.type});
        const Workspace operands(send.count, *send.type, node.children);
        for (int child = 0; child < node.children; ++child)
            unpack_from(cell(child), operands[child]);
        combine(
            reduction, node.children, [&](int child) { return operands[child].base; }, operands[0]);
        pack_to(operands[0], cell(0));
    }
    void read(Count /*step*/) const {
        if (root == everyone || root == team.rank())
            unpack_from(segment.merged_data(bytes), receive);
    }
};

/// The vector goes in rounds of p slices, and member i combines slice i of each. Place d of a cell holds its owner's
/// operand for the member d ahead, and place 0 the result of the round before. So r rounds take r + 1 steps, and each
/// member writes n bytes to the segment and reads 2n.
struct ReduceInSlices {
    bool wants_result() const { return root == everyone || root == team.rank(); }
    Buffer slice_of(const Buffer& vector, Count round, int rank) const {
        return piece_of(vector, (round * team.size() + rank) * slice, slice);
    }
    /// A pair swap their cells, and each should write the lines that it has last read. So places count from the cell's
    /// owner, and every step uses place 1: the last, which has no operands, for its result.
    int result_place(Count round) const { return round + 1 == rounds ? 1 : 0; }
    std::byte* place_in(int cell, int place) const { return segment.data(cell, place_bytes) + place * place_bytes; }
    std::byte* next_place(int place) const { return segment.next_data(team.rank(), place_bytes) + place * place_bytes; }
    std::byte* operand_of(int rank) const { return place_in(rank, (team.rank() + team.size() - rank) % team.size()); }

    void write(Count round) const {
        for (int distance = 1; distance < team.size() && round < rounds; ++distance)
            pack_to(slice_of(send, round, team.ahead(distance)), next_place(distance));
    }
    void read(Count round) {
        if (round < rounds) {
            const Buffer own = slice_of(send, round, team.rank());
            if (!wants_result() && !unwanted)
                unwanted = std::make_unique<Workspace>(slice, *send.type);
            const Buffer result = unwanted ? (*unwanted)[0].slice(0, own.count) : slice_of(receive, round, team.rank());
            combine_cells(
                team, reduction, own, [this](int rank) { return operand_of(rank); }, result);
            if (root != team.rank())
                pack_to(result, next_place(result_place(round)));
        }
        for (int distance = 1; distance < team.size() && round > 0 && wants_result(); ++distance) {
            const int from = team.ahead(distance);
            unpack_from(place_in(from, result_place(round - 1)), slice_of(receive, round - 1, from));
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

[[gnu::noinline]] engine::Task reduce_up_tree(NodeSegment& segment, Team& team, const Buffer& send,
                                              const Buffer& receive, const Reduction& reduction, int root) {
    return take_steps(segment, team, ReduceUpTree{{segment, team, send, receive, reduction, root}});
}

bool suits_one_step(const NodeSegment& segment, const Team& team, Count bytes, int root) {
    if (bytes <= cache_line)
        return true;
    if (bytes > segment.cell_bytes() || (root != everyone && !team.is_narrowed()))
        return false;
    // When oversubscribed a step costs a turn of every process, which buys much more combining.
    constexpr Count oversubscription_factor = 8;
    const Count most = settings().segment_one_step * (segment.is_oversubscribed() ? oversubscription_factor : 1);
    if (!segment.counts_arrivals())
        return bytes * (team.size() - 1) <= most;
    // Slices would have each member touch a line of every other, however little that held.
    return bytes * (FanInNode::radix - 1) <= most || bytes <= team.size() * cache_line / 2;
}

} // namespace

engine::Task reduce(NodeSegment& segment, Team& team, const Buffer& send, const Buffer& receive,
                    const Reduction& reduction, int root) {
    if (!suits_one_step(segment, team, send.bytes(), root))
        return reduce_in_slices(segment, team, send, receive, reduction, root);
    if (segment.counts_arrivals())
        return reduce_up_tree(segment, team, send, receive, reduction, root);
    return take_steps(segment, team, ReduceInOneStep{segment, team, send, receive, reduction, root});
}

} // namespace tutti::coll
