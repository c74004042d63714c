#pragma once

#include "coll/hierarchy/hierarchy.hpp"
#include "datatype/reduction.hpp"
#include "engine/match/context.hpp"
#include "engine/process_set.hpp"
#include "engine/progress/turn.hpp"

#include <memory>
#include <vector>

namespace tutti::coll {

class NodeSegment;

/// Between two nodes.
struct LinkCosts {
    /// In nanoseconds.
    Count latency = 0;
    Count bytes_per_second = 1;
};

/// What the operations of a collective group share, or the starts of a persistent one: the node segment and the link's
/// costs, and the way to each.
struct Sequence {
    Sequence();
    ~Sequence();

    /// Of those that could use one.
    Count calls_until_segment;
    /// Whether the segment comes with the first call, and with all its pages in place.
    bool is_early = false;
    std::unique_ptr<NodeSegment> segment;
    /// After a revocation, others may still be reading it.
    std::unique_ptr<NodeSegment> abandoned;
    engine::Turns turns;
    bool has_asked_for_link = false;
    std::optional<LinkCosts> link;
};

/// A set of processes that make collective calls together, all in the same order. Making one sends nothing.
class CollectiveGroup {
public:
    /// Every member passes the same id, which nothing else uses, and the same channel.
    CollectiveGroup(Ref<const engine::ProcessSet> members, engine::ContextId id,
                    engine::Channel& channel = engine::main_channel());
    ~CollectiveGroup();

    const engine::ProcessSet& members() const { return *members_; }
    int size() const { return members_->size(); }
    int rank() const { return members_->own_rank(); }
    engine::Context& context() const { return *context_; }
    engine::MatchQueues& queues(int rank) const { return context_->queues((*members_)[rank]); }

    bool may_span_nodes() const { return may_span_nodes_; }
    /// Whether the members are all of one job, and talk through one node's memory.
    bool shares_memory() { return shares_memory_ ? *shares_memory_ : find_if_shares_memory(); }
    /// Says that it will last as long as the job, so that preparations pay. Precedes its first operation.
    void expect_long_life();
    /// Worked out on first use, with no message. Null if the members have none, or belong to several jobs.
    const Hierarchy* hierarchy();

private:
    friend class Team;

    bool find_if_shares_memory();

    Ref<const engine::ProcessSet> members_;
    engine::OpenContext context_;
    bool may_span_nodes_;
    std::optional<bool> shares_memory_;
    std::unique_ptr<Hierarchy> hierarchy_;
    std::uint32_t operations_begun_ = 0;
    std::uint32_t persistent_operations_ = 0;
    /// Persistent operations aside.
    int operations_alive_ = 0;
    /// What a failed operation leaves behind is not reported again.
    int last_failed_tag_ = -1;
    Sequence sequence_;
};

} // namespace tutti::coll
