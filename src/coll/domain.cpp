#include "coll/domain.hpp"

#include "coll/board.hpp"

namespace tutti::coll {

Domain::Domain(Ref<const engine::ProcessSet> members, engine::ContextId id)
    : members_(std::move(members)), context_(id) {}

Domain::~Domain() = default;

} // namespace tutti::coll
