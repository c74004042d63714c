#pragma once

#include "coll/domain.hpp"
#include "engine/context.hpp"
#include "mpi/attributes.hpp"
#include "mpi/group.hpp"
#include "mpi/hints.hpp"
#include "mpi/topology.hpp"

#include <map>
#include <memory>

namespace tutti::mpi {

class Communicator final : public Object<Communicator, Kind::comm, ErrorSink> {
public:
    static constexpr const char* noun = "communicator";
    static constexpr ErrorClass invalid = ErrorClass::comm;

    /// Sends nothing. Every member passes the same id. `remote` is null but in an intercommunicator, and `session`
    /// is null in the world model.
    Communicator(Members local, Members remote, engine::ContextId id, Ref<Session> session);

    const Members& local() const { return local_; }
    /// The processes that ranks name in a send or receive: the local ones, but in an intercommunicator.
    const Members& remote() const { return remote_; }
    bool is_inter() const { return is_inter_; }
    int size() const { return local_->size(); }
    int rank() const { return local_->own_rank(); }
    Session* session() const { return session_.get(); }

    engine::ContextId id() const { return context_->id(); }
    engine::Context& context() const { return *context_; }
    engine::Lane& lane(int remote_rank) const { return context_->lane((*remote_)[remote_rank]); }

    /// A new id that every member derives alike, with no message, in the same collective call.
    engine::ContextId next_derived_id() { return mix(id(), ++derived_); }

    /// The local group, for collectives.
    coll::Domain& domain() { return domain_ ? *domain_ : make_domain(); }
    /// Both groups of an intercommunicator, the one whose first member has the lower name first; otherwise domain().
    coll::Domain& whole_domain();

    /// Collective. Afterwards no transfer between members is under way, save messages that nothing has matched.
    void settle();

    /// Null if it has none.
    const Topology* topology() const { return topology_.get(); }
    void set_topology(Ref<const Topology> topology) { topology_ = std::move(topology); }

    const std::string& name() const { return name_; }
    void set_name(std::string name) { name_ = std::move(name); }

    Attributes& attributes() { return attributes_; }
    SendBuffer& send_buffer() { return send_buffer_; }
    /// How many partitioned requests have been made, for each direction, peer and tag.
    std::map<std::uint64_t, std::uint64_t>& partitioned_counts() { return partitioned_counts_; }

private:
    coll::Domain& make_domain();

    Members local_;
    Members remote_;
    engine::OpenContext context_;
    bool is_inter_;
    std::uint64_t derived_ = 0;
    std::unique_ptr<coll::Domain> domain_;
    std::unique_ptr<coll::Domain> whole_domain_;
    Ref<Session> session_;
    Ref<const Topology> topology_;
    std::string name_;
    Attributes attributes_;
    SendBuffer send_buffer_;
    std::map<std::uint64_t, std::uint64_t> partitioned_counts_;
};

} // namespace tutti::mpi
