#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

namespace tutti::runtime {

/// Which node runs each rank of a job. Nodes count from 0, and a node's ranks take its *slots* in order, from 0.
/// Ranks that are dealt out in a regular way take the same room however many there are.
class Layout {
public:
    /// `rounds` times over, `ranks_per_node` ranks go to each of `nodes` consecutive nodes.
    struct Block {
        std::int32_t first_node = 0;
        std::int32_t nodes = 1;
        std::int32_t ranks_per_node = 1;
        std::int32_t rounds = 1;

        int size() const { return nodes * ranks_per_node * rounds; }
        bool covers(int node) const { return node >= first_node && node < first_node + nodes; }
        static auto wire(auto& self) { return std::tie(self.first_node, self.nodes, self.ranks_per_node, self.rounds); }
    };

    Layout() = default;
    explicit Layout(std::vector<Block> blocks) : blocks_(std::move(blocks)) {}
    static Layout on_one_node(int size) { return Layout({Block{.ranks_per_node = size}}); }
    static Layout of(std::span<const int> node_of_each_rank);
    /// Each block has one node and one round.
    static Layout of_runs(std::span<const Block> runs);

    const std::vector<Block>& blocks() const { return blocks_; }
    /// Whether the blocks make sense and hold at most `most_ranks`. Ask it of a layout from another process.
    bool is_sound(int most_ranks) const;

    int size() const;
    int node_count() const;
    int size_of(int node) const;
    int node_of(int rank) const { return place_of(rank).node; }
    int slot_of(int rank) const;
    int rank_at(int node, int slot) const;

    static auto wire(auto& self) { return std::tie(self.blocks_); }

private:
    struct Place {
        std::size_t block;
        int node;
        int slot_in_block;
    };
    Place place_of(int rank) const;

    std::vector<Block> blocks_;
};

} // namespace tutti::runtime
