#include "coll/blocking.hpp"

#include "base/settings.hpp"
#include "coll/node/node_segment.hpp"
#include "coll/tasks.hpp"

namespace tutti::coll {
namespace {

/// A step on the node segment makes every member wait for every other, which only a long broadcast or reduce repays.
/// Between two, a ring is as good a pipeline as the node segment.
bool is_worth_meeting(const Team& team, const Buffer& data) {
    return team.size() > 2 && data.bytes() >= settings().coll_long_message;
}

Count block_bytes(const Buffer* send, const Buffer& receive) {
    return !send || send->bytes() == receive.bytes() ? receive.bytes() : CallSignature::unknown;
}

} // namespace

void barrier(CollectiveGroup& group) {
    Team team(group, {Collective::barrier});
    if (NodeSegment* segment = NodeSegment::of(team))
        segment->meet(team);
    else
        engine::run(barrier(team));
    team.finish();
}

void broadcast(CollectiveGroup& group, const Buffer& data, int root) {
    Team team(group, {Collective::broadcast, data.bytes(), root});
    if (NodeSegment* segment = NodeSegment::of(team); segment && is_worth_meeting(team, data))
        broadcast(*segment, team, data, root);
    else
        engine::run(broadcast(team, data, root));
    team.finish();
}

void allgather(CollectiveGroup& group, const Buffer* send, const Buffer& receive) {
    Team team(group, {Collective::allgather, block_bytes(send, receive)});
    if (NodeSegment* segment = NodeSegment::of(team))
        allgather(*segment, team, send, receive);
    else
        engine::run(allgather(team, send, receive));
    team.finish();
}

void alltoall(CollectiveGroup& group, const Buffer* send, const Buffer& receive) {
    Team team(group, {Collective::alltoall, block_bytes(send, receive)});
    if (NodeSegment* segment = NodeSegment::of(team)) {
        alltoall(*segment, team, send, receive);
    } else {
        const Blocks sent(send ? *send : receive);
        engine::run(alltoall(team, send ? &sent : nullptr, receive));
    }
    team.finish();
}

void allreduce(CollectiveGroup& group, const Buffer* send, const Buffer& receive, const Reduction& reduction) {
    Team team(group, {Collective::allreduce, receive.bytes(), CallSignature::unknown, reduction.operation()});
    if (NodeSegment* segment = NodeSegment::of(team); segment && can_reduce(*segment, team, *receive.type))
        reduce(*segment, team, send ? *send : receive, receive, reduction, everyone);
    else
        engine::run(allreduce(team, send, receive, reduction));
    team.finish();
}

void reduce(CollectiveGroup& group, const Buffer* send, const Buffer& receive, const Reduction& reduction, int root) {
    const Buffer& own = send ? *send : receive;
    Team team(group, {Collective::reduce, own.bytes(), root, reduction.operation()});
    if (NodeSegment* segment = NodeSegment::of(team);
        segment && is_worth_meeting(team, own) && can_reduce(*segment, team, *own.type))
        reduce(*segment, team, own, receive, reduction, root);
    else
        engine::run(reduce(team, send, receive, reduction, root));
    team.finish();
}

} // namespace tutti::coll
