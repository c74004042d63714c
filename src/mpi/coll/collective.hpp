#pragma once

#include "coll/node/segment_use.hpp"
#include "mpi/check/collectives.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/request.hpp"
#include "mpi/wait_detail.hpp"

// The three forms of a collective call. `Operation` is one of collective_operations.hpp.
namespace tutti::mpi {

/// An operation's team: of both groups, in an intercommunicator.
class CommunicatorTeam : public coll::Team {
public:
    CommunicatorTeam(Communicator& on, coll::CollectiveGroup& members, const coll::CallSignature& signature,
                     coll::Starts starts)
        : Team(members, signature, starts) {
        if (on.is_inter()) [[unlikely]]
            split(on.size(), group().members()[0] == (*on.local())[0]);
    }
};

template <typename Operation>
[[gnu::noinline]] void run_in_team(Communicator& on, const Operation& operation) {
    CommunicatorTeam team(on, on.whole_group(), operation.signature(on), coll::Starts::once);
    engine::run(coll::with_link(team, [&] { return operation.start(team); })());
    team.finish();
}

/// It takes the same way as an unwatched call, which the other members may be making.
template <typename Operation>
[[gnu::cold]] void run_watched(Communicator& on, const Operation& operation) {
    const auto run = [&] {
        if constexpr (requires { operation.run(on.collective_group()); }) {
            if (!on.is_inter())
                return operation.run(on.collective_group());
        }
        run_in_team(on, operation);
    };
    if (races::is_on)
        races::begin_collective(on);
    if (on.is_checked())
        check::run_collective(on, check::flows_of(on, operation), run);
    else
        run();
}

template <typename Operation>
[[gnu::always_inline]] inline void run_collective(Communicator& on, const Operation& operation) {
    const engine::Awaiting awaiting([&] { return wait_detail_of_collective(on, operation.signature(on)); });
    if constexpr (requires { operation.run(on.collective_group()); }) {
        if (on.is_plain()) [[likely]]
            return operation.run(on.collective_group());
    }
    if (on.is_watched()) [[unlikely]]
        return run_watched(on, operation);
    run_in_team(on, operation);
}

template <typename Operation>
class CollectiveRequest final : public Request, public engine::Subject {
public:
    CollectiveRequest(Communicator& on, Operation operation, Persistence persistence)
        : Request(routine_, &on, persistence, on.channel()), operation_(std::move(operation)),
          team_(on, on.request_group(), operation_.signature(on),
                is_persistent() ? coll::Starts::repeatedly : coll::Starts::once) {}

    void report(Status& /*status*/) override {
        // An allreduce ends few exchanges, so the others are spared the notices that follow a barrier.
        if (barrier_ && (team_.signature().collective == coll::Collective::barrier || order().has_been_probed()))
            order().pass(*barrier_);
        barrier_.reset();
        routine_.rethrow_failure();
        team_.finish();
    }
    WaitDetail wait_detail() const override {
        return labelled(team_.signature().describe(), wait_detail_of(static_cast<const Communicator&>(*error_sink())));
    }

private:
    void launch() override {
        team_.forget_failure();
        const coll::CallSignature& signature = team_.signature();
        if (signature.collective == coll::Collective::barrier || signature.collective == coll::Collective::allreduce)
            barrier_.emplace(order(), PendingBarrier::id_of(team_.tag(), starts_++), routine_);
        const bool calls_program = signature.operation == datatype::Operation::user;
        routine_.start(coll::start_operation(team_, [this] { return operation_.start(team_); }),
                       calls_program ? engine::Runner::program_thread : engine::Runner::any_thread,
                       engine::only_channel(channel()));
        overlap();
    }
    BarrierOrder& order() const { return static_cast<Communicator&>(*error_sink()).barrier_order(); }

    Operation operation_;
    CommunicatorTeam team_;
    engine::Routine routine_;
    std::uint64_t starts_ = 0;
    std::optional<PendingBarrier> barrier_;
};

template <typename Operation>
Ref<Request> make_collective_request(Communicator& on, Operation operation, Persistence persistence) {
    const auto make = [&] { return make_request<CollectiveRequest<Operation>>(on, std::move(operation), persistence); };
    if (on.is_checked()) [[unlikely]]
        return check::request_collective(on, check::flows_of(on, operation), make);
    return make();
}

} // namespace tutti::mpi
