#pragma once

#include "mpi/session.hpp"

namespace tutti::mpi {

class Group final : public Object<Group, Kind::group> {
public:
    static constexpr const char* noun = "group";
    static constexpr ErrorClass invalid = ErrorClass::group;

    /// The way to make one: no members give MPI_GROUP_EMPTY. `session` is null in the world model.
    static Ref<Group> of(Members members, Ref<Session> session);
    static Group* make_predefined(Index index);

    const Members& members() const { return members_; }
    int size() const { return members_->size(); }
    Session* session() const { return session_.get(); }

private:
    Group(Members members, Ref<Session> session) : members_(std::move(members)), session_(std::move(session)) {}

    Members members_;
    Ref<Session> session_;
};

} // namespace tutti::mpi
