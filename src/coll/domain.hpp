#pragma once

#include "datatype/reduction.hpp"
#include "engine/context.hpp"
#include "engine/process_set.hpp"

#include <vector>

namespace tutti::coll {

/// A set of processes that make collective calls together, all in the same order. Making one sends nothing.
class Domain {
public:
    /// Every member passes the same id, which nothing else uses.
    Domain(Ref<const engine::ProcessSet> members, engine::ContextId id) : members_(std::move(members)), context_(id) {}

    const engine::ProcessSet& members() const { return *members_; }
    int size() const { return members_->size(); }
    int rank() const { return members_->own_rank(); }
    engine::Context& context() const { return *context_; }

private:
    Ref<const engine::ProcessSet> members_;
    engine::OpenContext context_;
};

} // namespace tutti::coll
