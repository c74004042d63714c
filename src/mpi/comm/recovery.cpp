#include "mpi/comm/recovery.hpp"

#include "engine/liveness.hpp"
#include "engine/progress/wait.hpp"
#include "fault/ulfm/agreement.hpp"
#include "mpi/comm/derive.hpp"
#include "mpi/comm/group_algebra.hpp"
#include "mpi/wait_detail.hpp"

#include <algorithm>

namespace tutti::mpi {
namespace {

/// Each group of an intercommunicator has its own half of a ballot's flags.
int shift_for(const Communicator& on, const ProcessSet& group) {
    return on.is_inter() && on.start_in_whole(group) > 0 ? 32 : 0;
}

class AgreementRequest : public Request, public engine::Subject {
public:
    AgreementRequest(Communicator& on, engine::ContextId id, fault::Ballot own)
        : Request(agreement_, &on, Persistence::once), members_(on.whole_members()), id_(id), own_(std::move(own)) {}

    WaitDetail wait_detail() const override { return wait_detail_of(communicator()); }

protected:
    Communicator& communicator() const { return static_cast<Communicator&>(*error_sink()); }
    const fault::Ballot& outcome() const { return agreement_.outcome(); }
    const ProcessSet& members() const { return *members_; }

private:
    void launch() override { agreement_.start(members_, id_, std::move(own_)); }

    fault::Agreement agreement_;
    Members members_;
    engine::ContextId id_;
    fault::Ballot own_;
};

class FlagRequest final : public AgreementRequest {
public:
    FlagRequest(Communicator& on, int& flag)
        : AgreementRequest(on, on.next_agreement_id(), ballot_of(on, flag)), flag_(flag) {}

    void report(Status& /*status*/) override {
        flag_ = static_cast<int>(outcome().flags >> shift_for(communicator(), *communicator().remote()));
        for (const int rank : outcome().lost)
            if (!std::ranges::binary_search(outcome().acknowledged, rank))
                engine::fail_for_dead_process(members()[rank]);
    }

private:
    static fault::Ballot ballot_of(Communicator& on, int flag) {
        fault::Ballot ballot{~(std::uint64_t{~static_cast<std::uint32_t>(flag)} << shift_for(on, *on.local()))};
        ballot.acknowledged = engine::ranks_among(on.failures().acknowledged(), *on.whole_members());
        std::ranges::sort(ballot.acknowledged);
        return ballot;
    }

    int& flag_;
};

/// `lost` has ranks of the parent's whole collective group.
Members survivors(const Communicator& parent, const Members& group, const fault::Ballot& outcome) {
    const int start = parent.is_inter() ? parent.start_in_whole(*group) : 0;
    std::vector<ProcessName> names;
    for (int rank = 0; rank < group->size(); ++rank)
        if (!std::ranges::binary_search(outcome.lost, start + rank))
            names.push_back((*group)[rank]);
    return make_ref<ProcessSet>(std::move(names));
}

Members remote_survivors(const Communicator& parent, const fault::Ballot& outcome) {
    return parent.is_inter() ? survivors(parent, parent.remote(), outcome) : nullptr;
}

class ShrinkRequest final : public AgreementRequest {
public:
    ShrinkRequest(Communicator& parent, Communicator& result)
        : AgreementRequest(parent, result.id(), {}), result_(&result) {}

    void report(Status& /*status*/) override {
        const Communicator& parent = communicator();
        if (const Ref<Communicator> result = std::exchange(result_, nullptr))
            result->narrow(survivors(parent, parent.local(), outcome()), remote_survivors(parent, outcome()));
    }

private:
    Ref<Communicator> result_;
};

} // namespace

Ref<Request> start_agreement(Communicator& on, int& flag) {
    return make_request<FlagRequest>(on, flag);
}

Ref<Communicator> shrink(Communicator& parent) {
    const engine::ContextId id = parent.next_agreement_id();
    fault::Agreement agreement;
    agreement.start(parent.whole_members(), id);
    const engine::Awaiting awaiting([&] { return wait_detail_of(parent); });
    engine::wait(agreement);
    return make_child(parent, survivors(parent, parent.local(), agreement.outcome()),
                      remote_survivors(parent, agreement.outcome()), id);
}

Shrinking start_shrinking(Communicator& parent) {
    const Ref<Communicator> result =
        make_child(parent, parent.local(), parent.is_inter() ? parent.remote() : nullptr, parent.next_agreement_id());
    return {result, make_request<ShrinkRequest>(parent, *result)};
}

} // namespace tutti::mpi
