#include "runtime/layout.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"

#include <algorithm>

namespace tutti::runtime {
namespace {

using Block = Layout::Block;

int ranks_on(int node, const Block& block) {
    return block.covers(node) ? block.ranks_per_node * block.rounds : 0;
}

/// Folds each block into the one before it wherever `absorb` can.
void merge_neighbours(std::vector<Block>& blocks, bool (*absorb)(Block& last, const Block& next)) {
    std::vector<Block> merged;
    for (const Block& block : blocks)
        if (merged.empty() || !absorb(merged.back(), block))
            merged.push_back(block);
    blocks = std::move(merged);
}

bool absorb_next_node(Block& last, const Block& next) {
    const bool follows = next.ranks_per_node == last.ranks_per_node && next.first_node == last.first_node + last.nodes;
    last.nodes += follows;
    return follows;
}

bool absorb_next_round(Block& last, const Block& next) {
    const bool repeats =
        next.first_node == last.first_node && next.nodes == last.nodes && next.ranks_per_node == last.ranks_per_node;
    last.rounds += repeats;
    return repeats;
}

} // namespace

Layout Layout::of(std::span<const int> node_of_each_rank) {
    std::vector<Block> blocks;
    for (const int node : node_of_each_rank)
        blocks.push_back({.first_node = node});
    return of_runs(blocks);
}

Layout Layout::of_runs(std::span<const Block> runs) {
    std::vector<Block> blocks;
    for (const Block& run : runs)
        if (!blocks.empty() && blocks.back().first_node == run.first_node)
            blocks.back().ranks_per_node += run.ranks_per_node;
        else
            blocks.push_back(run);
    merge_neighbours(blocks, absorb_next_node);
    merge_neighbours(blocks, absorb_next_round);
    return Layout(std::move(blocks));
}

bool Layout::is_sound(int most_ranks) const {
    Count ranks = 0;
    for (const Block& block : blocks_) {
        const auto [least, most] = std::minmax({block.nodes, block.ranks_per_node, block.rounds});
        if (least < 1 || most > most_ranks || block.first_node < 0 || block.first_node > most_ranks - block.nodes)
            return false;
        const Count round = Count{block.nodes} * block.ranks_per_node;
        if (round > most_ranks || (ranks += round * block.rounds) > most_ranks)
            return false;
    }
    return ranks > 0;
}

int Layout::size() const {
    int ranks = 0;
    for (const Block& block : blocks_)
        ranks += block.size();
    return ranks;
}

int Layout::node_count() const {
    int count = 0;
    for (const Block& block : blocks_)
        count = std::max(count, block.first_node + block.nodes);
    return count;
}

int Layout::size_of(int node) const {
    int ranks = 0;
    for (const Block& block : blocks_)
        ranks += ranks_on(node, block);
    return ranks;
}

Layout::Place Layout::place_of(int rank) const {
    int offset = rank;
    for (std::size_t index = 0; offset >= 0 && index < blocks_.size(); ++index) {
        const Block& block = blocks_[index];
        if (offset < block.size()) {
            const int turn = offset / block.ranks_per_node;
            return {index, block.first_node + turn % block.nodes,
                    turn / block.nodes * block.ranks_per_node + offset % block.ranks_per_node};
        }
        offset -= block.size();
    }
    fail(ErrorClass::rank, "there is no rank {} in a job of {}", rank, size());
}

int Layout::slot_of(int rank) const {
    const Place place = place_of(rank);
    int slot = place.slot_in_block;
    for (const Block& block : std::span(blocks_).first(place.block))
        slot += ranks_on(place.node, block);
    return slot;
}

int Layout::rank_at(int node, int slot) const {
    int first_rank = 0;
    int offset = slot;
    for (const Block& block : blocks_) {
        if (offset >= 0 && offset < ranks_on(node, block)) {
            const int turn = offset / block.ranks_per_node * block.nodes + node - block.first_node;
            return first_rank + turn * block.ranks_per_node + offset % block.ranks_per_node;
        }
        offset -= ranks_on(node, block);
        first_rank += block.size();
    }
    fail(ErrorClass::rank, "node {} has {} ranks, and so no slot {}", node, size_of(node), slot);
}

} // namespace tutti::runtime
