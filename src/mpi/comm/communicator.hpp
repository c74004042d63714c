#pragma once

#include "coll/collective_group.hpp"
#include "engine/match/context.hpp"
#include "engine/progress/task.hpp"
#include "fault/job_connection.hpp"
#include "mpi/attributes.hpp"
#include "mpi/comm/failures.hpp"
#include "mpi/comm/group.hpp"
#include "mpi/info/hints.hpp"
#include "mpi/p2p/barrier_order.hpp"
#include "mpi/races/steering.hpp"
#include "mpi/topology/topology.hpp"

#include <map>
#include <memory>
#include <optional>

namespace tutti::mpi {

/// What a communicator has a further context for. Derived ids count up from 1, and never get this far.
enum class SideContext : std::int64_t {
    local_collectives = -1,
    whole_collectives = -2,
    create_group = -3,
    bridge = -4,
    parting = -5,
    requested_collectives = -6,
    settling = -7,
    checking = -8,
    agreements = -9,
};

class Communicator final : public Object<Communicator, Kind::comm, ErrorSink>, public Recycled {
public:
    static constexpr const char* noun = "communicator";
    static constexpr ErrorClass invalid = ErrorClass::comm;

    /// Sends nothing. Every member passes the same id and channel. `remote` is null but in an intercommunicator, and
    /// `session` is null in the world model.
    Communicator(Members local, Members remote, engine::ContextId id, Ref<Session> session,
                 engine::Channel& channel = engine::main_channel());
    /// An operation may have held the last reference, in a call on its channel alone.
    ~Communicator() override { engine::Call::widen(); }

    const Members& local() const { return local_; }
    /// The processes that ranks name in a send or receive: the local ones, but in an intercommunicator.
    const Members& remote() const { return remote_; }
    bool is_inter() const { return is_inter_; }
    /// Whether `mpiexec --check` is in force. The fast paths do not ask: is_direct and is_plain are false then.
    bool is_checked() const { return is_checked_; }
    /// The same, or choices are recorded, replayed or shuffled.
    bool is_watched() const { return is_checked_ || races::is_on; }
    /// Whether `rank` names a process, to and from which messages go unwatched.
    bool is_direct(int rank) const { return static_cast<unsigned>(rank) < direct_ranks_; }
    /// Whether it is an intracommunicator whose collectives go unwatched.
    bool is_plain() const { return is_plain_; }
    /// Throw if it is of the other sort.
    void require_intra() const;
    void require_inter() const;
    int size() const { return local_->size(); }
    int rank() const { return local_->own_rank(); }
    Session* session() const { return session_.get(); }

    engine::ContextId id() const { return context_->id(); }
    /// The index of the channel that all its traffic takes.
    int channel() const { return channel_; }
    /// The channel for a child that has just been given an id, once all its members are known to have started.
    engine::Channel& channel_for_child(const engine::ProcessSet& members) const;
    engine::Context& context() const { return *context_; }
    [[gnu::always_inline]] engine::MatchQueues& queues(int remote_rank) const {
        const RecentQueues& recent = recent_queues_[static_cast<unsigned>(remote_rank) % recent_queues_.size()];
        return recent.rank == remote_rank ? *recent.queues : find_queues(remote_rank);
    }

    /// A new id that every member derives alike, with no message, in the same collective call.
    engine::ContextId next_derived_id() { return mix(id(), ++derived_); }
    /// The same for an agreement. It has a count of its own, since after a failure members differ in the other.
    engine::ContextId next_agreement_id() { return mix(id_for(SideContext::agreements), ++agreements_); }
    engine::ContextId id_for(SideContext which) const { return mix(id(), static_cast<std::uint64_t>(which)); }

    /// The local group, for collectives.
    coll::CollectiveGroup& collective_group() { return group_ ? *group_ : make_group(); }
    /// Both groups of an intercommunicator, the one whose first member has the lower name first; otherwise collective
    /// collective_group().
    coll::CollectiveGroup& whole_group();
    /// The same members, for nonblocking and persistent calls. MPI has processes order these alike among their
    /// blocking calls, but other libraries do not insist, and programs have come to rely on that.
    coll::CollectiveGroup& request_group();
    /// The members of whole_group().
    Members whole_members() const;
    /// The rank in whole_group() of the first member of local() or remote().
    int start_in_whole(const engine::ProcessSet& group) const;

    /// A barrier among the living members, which works after a revocation too.
    engine::Task meet();
    /// Collective. Afterwards no transfer between members is under way, save messages that nothing has matched.
    void settle();
    /// Makes every member's pending and later communication on it fail. Not collective.
    void revoke();
    /// As of now.
    Failures& failures();
    /// Throws if it is revoked, or a member is known to be lost.
    void require_intact();
    /// A lost process that could have sent a message for any source, and that the program has not acknowledged.
    std::optional<ProcessName> unacknowledged_sender();
    /// Drops members before its first use.
    void narrow(Members local, Members remote);
    /// Deletes the attributes and takes back the program's handle, which may destroy the communicator.
    void free();
    /// The same, but it settles first, and leaves no job connected for its sake.
    void disconnect();

    /// Null if it has none.
    const Topology* topology() const { return topology_.get(); }
    /// Throws unless it has one of type T.
    template <typename T>
    const T& topology_as() const {
        if (!topology_ || topology_->shape() != T::own_shape)
            fail(ErrorClass::topology, "the communicator has no {} topology", T::noun);
        return static_cast<const T&>(*topology_);
    }
    void set_topology(Ref<const Topology> topology) { topology_ = std::move(topology); }

    const std::string& name() const { return name_; }
    void set_name(std::string name) { name_ = std::move(name); }

    /// The hints that have been set on it.
    Hints& hints() { return hints_; }
    /// Keeps those of the program's hints that mean something for a communicator.
    void accept_hints(const Hints& given);
    /// Those, and the defaults of the rest.
    Hints hints_in_use() const;

    BarrierOrder& barrier_order() { return barrier_order_; }
    std::uint64_t count_shuffled_collective() { return ++shuffled_collectives_; }
    Attributes& attributes() { return attributes_; }
    SendBuffer& send_buffer() { return send_buffer_; }
    /// How many partitioned requests have been made, for each direction, peer and tag.
    std::map<std::uint64_t, std::uint64_t>& partitioned_counts() { return partitioned_counts_; }

private:
    struct RecentQueues {
        int rank = -1;
        engine::MatchQueues* queues = nullptr;
    };

    engine::MatchQueues& find_queues(int remote_rank) const;
    coll::CollectiveGroup make_settling_group() const {
        return {whole_members(), id_for(SideContext::settling), context_->channel()};
    }
    void prepare_for_failures();
    std::unique_ptr<coll::CollectiveGroup> make_revocable_group(Members members, engine::ContextId id) const;
    coll::CollectiveGroup& make_group();
    void part_from_other_jobs();

    Members local_;
    Members remote_;
    engine::OpenContext context_;
    std::uint8_t channel_;
    bool is_inter_;
    bool is_checked_ = check::is_on();
    bool is_plain_ = !is_inter_ && !is_watched();
    unsigned direct_ranks_ = is_watched() ? 0 : remote_->size();
    /// Saves most lookups. Match queues last as long as their context.
    mutable std::array<RecentQueues, 8> recent_queues_;
    BarrierOrder barrier_order_;
    std::uint64_t derived_ = 0;
    std::uint64_t agreements_ = 0;
    std::uint64_t meetings_ = 0;
    std::uint64_t shuffled_collectives_ = 0;
    Failures failures_;
    std::unique_ptr<coll::CollectiveGroup> group_;
    std::unique_ptr<coll::CollectiveGroup> whole_group_;
    std::unique_ptr<coll::CollectiveGroup> request_group_;
    Ref<Session> session_;
    Ref<const Topology> topology_;
    std::string name_;
    Hints hints_;
    Attributes attributes_;
    SendBuffer send_buffer_;
    std::map<std::uint64_t, std::uint64_t> partitioned_counts_;
    fault::JobConnection connection_;
};

} // namespace tutti::mpi
