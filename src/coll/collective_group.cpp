#include "coll/collective_group.hpp"

#include "base/settings.hpp"
#include "coll/node/node_segment.hpp"
#include "engine/runtime.hpp"

namespace tutti::coll {
namespace {

std::optional<Hierarchy> hierarchy_of(const engine::ProcessSet& members) {
    const runtime::Job& job = engine::current_runtime().job();
    if (members == engine::ProcessSet({job.self().job, 0}, 1, job.size()))
        return Hierarchy::of(job.layout());
    std::vector<int> nodes(members.size());
    for (int rank = 0; rank < members.size(); ++rank) {
        if (members[rank].job != job.self().job)
            return {};
        nodes[rank] = job.node_of(members[rank].rank);
    }
    return Hierarchy::of(std::move(nodes));
}

} // namespace

CollectiveGroup::CollectiveGroup(Ref<const engine::ProcessSet> members, engine::ContextId id, engine::Channel& channel)
    : members_(std::move(members)), context_(id, channel),
      may_span_nodes_(engine::current_runtime().job().layout().node_count() > 1) {
    context_->depend_on(*members_);
}

CollectiveGroup::~CollectiveGroup() = default;

bool CollectiveGroup::find_if_shares_memory() {
    return shares_memory_.emplace(engine::current_runtime().shares_arena(*members_));
}

void CollectiveGroup::expect_long_life() {
    sequence_.is_early = engine::current_runtime().job().has_few_on_node();
    if (sequence_.is_early)
        sequence_.calls_until_segment = 0;
}

Sequence::Sequence() : calls_until_segment(settings().segment_after_calls) {}
Sequence::~Sequence() = default;

const Hierarchy* CollectiveGroup::hierarchy() {
    if (may_span_nodes_ && !hierarchy_) {
        if (std::optional<Hierarchy> found = hierarchy_of(*members_))
            hierarchy_ = std::make_unique<Hierarchy>(std::move(*found));
        may_span_nodes_ = hierarchy_ != nullptr;
    }
    return hierarchy_.get();
}

} // namespace tutti::coll
