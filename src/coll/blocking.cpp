#include "coll/blocking.hpp"

#include "coll/node/segment_use.hpp"
#include "coll/tasks.hpp"

namespace tutti::coll {

namespace {

template <typename Start>
[[gnu::always_inline]] inline void run_rooted(Team& team, Start start) {
    if (team.group().may_span_nodes() || suits_segment(team))
        return run_operation(team, start);
    engine::run(start());
    team.finish();
}

} // namespace

void barrier(CollectiveGroup& group) {
    Team team(group, {Collective::barrier});
    run_operation(team, [&] { return barrier(team); });
}

void broadcast(CollectiveGroup& group, const Buffer& data, int root) {
    Team team(group, {Collective::broadcast, data.bytes(), root});
    run_rooted(team, [&] { return broadcast(team, data, root); });
}

void allgather(CollectiveGroup& group, const Buffer* send, const Buffer& receive) {
    Team team(group, {Collective::allgather, block_bytes(send, receive)});
    run_operation(team, [&] { return allgather(team, send, receive); });
}

[[gnu::flatten]] void allreduce(CollectiveGroup& group, const Buffer* send, const Buffer& receive,
                                const Reduction& reduction) {
    Team team(group, {Collective::allreduce, receive.bytes(), CallSignature::unknown, reduction.operation()});
    run_operation(team, [&] { return allreduce(team, send, receive, reduction); });
}

void alltoall(CollectiveGroup& group, const Buffer* send, const Buffer& receive) {
    Team team(group, {Collective::alltoall, block_bytes(send, receive)});
    const Blocks sent(send ? *send : receive);
    run_operation(team, [&] { return alltoall(team, send ? &sent : nullptr, receive); });
}

void reduce(CollectiveGroup& group, const Buffer* send, const Buffer& receive, const Reduction& reduction, int root) {
    Team team(group, {Collective::reduce, (send ? *send : receive).bytes(), root, reduction.operation()});
    run_rooted(team, [&] { return reduce(team, send, receive, reduction, root); });
}

} // namespace tutti::coll
