#include "mpi/comm/group.hpp"

namespace tutti::mpi {
namespace {

constexpr auto empty_group = static_cast<Index>(PredefinedGroup::mpi_group_empty);

} // namespace

Ref<Group> Group::of(Members members, Ref<Session> session) {
    return members->size() > 0 ? new Group(std::move(members), std::move(session)) : find(empty_group);
}

Group* Group::make_predefined(Index index) {
    return index == empty_group ? new Group(make_ref<engine::ProcessSet>(ProcessName{}, 1, 0), nullptr) : nullptr;
}

} // namespace tutti::mpi
