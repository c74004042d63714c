#include "runtime/stacks/stack.hpp"

#include "base/rank_list.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <map>

namespace tutti::runtime {
namespace {

constexpr std::size_t most_branches = 8;
/// The stacks that are drawn to their ends.
constexpr std::size_t most_leaves = 24;
/// A longer name pushes its own place along, and not every line's.
constexpr std::size_t widest_name = 56;

/// Stacks that agree down to some depth.
using Subtree = std::vector<const Stack*>;

std::vector<int> ranks_of(const Subtree& branch) {
    std::vector<int> ranks;
    for (const Stack* stack : branch)
        ranks.insert(ranks.end(), stack->ranks.begin(), stack->ranks.end());
    std::ranges::sort(ranks);
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    return ranks;
}

std::vector<Subtree> split_at(const Subtree& branch, std::size_t depth) {
    std::map<Frame, Subtree> by_frame;
    for (const Stack* stack : branch)
        if (depth < stack->frames.size())
            by_frame[stack->frames[depth]].push_back(stack);
    std::vector<Subtree> branches;
    branches.reserve(by_frame.size());
    for (auto& [frame, same] : by_frame)
        branches.push_back(std::move(same));
    return branches;
}

/// Keeps the commonest branches and the rarest, among which a culprit mostly is. Returns the stacks of the others.
Subtree thin_out(std::vector<Subtree>& branches, std::size_t kept) {
    Subtree rest;
    if (branches.size() <= kept)
        return rest;
    std::multimap<std::size_t, Subtree, std::greater<>> by_ranks;
    for (Subtree& branch : branches)
        by_ranks.emplace(ranks_of(branch).size(), std::move(branch));
    branches.clear();
    for (std::size_t place = 0; auto& [count, branch] : by_ranks) {
        if (place < (kept + 1) / 2 || place >= by_ranks.size() - kept / 2)
            branches.push_back(std::move(branch));
        else
            rest.insert(rest.end(), branch.begin(), branch.end());
        ++place;
    }
    return rest;
}

class Tree {
public:
    /// Draws the frames from `depth` on, for at most `leaves` of the stacks.
    void draw(const Subtree& branch, std::size_t depth, std::size_t indent, std::size_t leaves) {
        std::vector<Subtree> branches = split_at(branch, depth);
        for (; depth > 0 && branches.size() == 1 && branches[0].size() == branch.size();
             branches = split_at(branch, ++depth))
            add_frame(indent, branch[0]->frames[depth]);
        const Subtree rest = thin_out(branches, std::min(most_branches, leaves));
        std::ranges::sort(branches, {}, [](const Subtree& each) { return ranks_of(each).front(); });
        for (const Subtree& each : branches) {
            add_frame(indent, {ranks_text(ranks_of(each)) + ":"});
            add_frame(indent + 2, each[0]->frames[depth]);
            draw(each, depth + 1, indent + 2, leaves / branches.size());
        }
        if (!rest.empty())
            add_frame(indent, {fmt::format("{}: {} other {}", ranks_text(ranks_of(rest)), rest.size(),
                                           rest.size() == 1 ? "stack" : "stacks")});
    }

    std::string text() const {
        std::size_t width = 0;
        for (const Frame& line : lines_)
            if (!line.place.empty() && line.function.size() <= widest_name)
                width = std::max(width, line.function.size());
        std::string text;
        for (const Frame& line : lines_)
            text += as_report_line(fmt::format("{:<{}}  {}", line.function, width, line.place));
        return text;
    }

private:
    void add_frame(std::size_t indent, const Frame& frame) {
        lines_.push_back({std::string(indent, ' ') + (frame.function.empty() ? "?" : frame.function), frame.place});
    }

    std::vector<Frame> lines_;
};

} // namespace

void merge(Stacks& stacks, Stacks more) {
    std::ranges::move(more, std::back_inserter(stacks));
    std::ranges::sort(stacks, {}, &Stack::frames);
    Stacks distinct;
    for (Stack& stack : stacks) {
        if (!distinct.empty() && distinct.back().frames == stack.frames)
            distinct.back().ranks.insert(distinct.back().ranks.end(), stack.ranks.begin(), stack.ranks.end());
        else
            distinct.push_back(std::move(stack));
    }
    stacks = std::move(distinct);
}

std::string draw_stacks(const Stacks& stacks) {
    Subtree all;
    for (const Stack& stack : stacks)
        if (!stack.ranks.empty() && !stack.frames.empty())
            all.push_back(&stack);
    if (all.empty())
        return {};
    Tree tree;
    tree.draw(all, 0, 0, most_leaves);
    return "call stacks, outermost call first" + tree.text();
}

} // namespace tutti::runtime
