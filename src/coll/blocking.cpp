#include "coll/blocking.hpp"

#include "base/settings.hpp"
#include "coll/board.hpp"
#include "coll/tasks.hpp"

namespace tutti::coll {
namespace {

/// A step on the board makes every member wait for every other, which only a long broadcast or reduce repays. Between
/// two, a ring is as good a pipeline as the board.
bool is_worth_meeting(const Team& team, const Buffer& data) {
    return team.size() > 2 && data.bytes() >= settings().coll_long_message;
}

Count block_bytes(const Buffer* send, const Buffer& receive) {
    return !send || send->bytes() == receive.bytes() ? receive.bytes() : Purpose::unknown;
}

} // namespace

void barrier(Domain& domain) {
    Team team(domain, {Collective::barrier});
    if (Board* board = Board::of(team))
        board->meet(team);
    else
        engine::run(barrier(team));
    team.finish();
}

void broadcast(Domain& domain, const Buffer& data, int root) {
    Team team(domain, {Collective::broadcast, data.bytes(), root});
    if (Board* board = Board::of(team); board && is_worth_meeting(team, data))
        broadcast(*board, team, data, root);
    else
        engine::run(broadcast(team, data, root));
    team.finish();
}

void allgather(Domain& domain, const Buffer* send, const Buffer& receive) {
    Team team(domain, {Collective::allgather, block_bytes(send, receive)});
    if (Board* board = Board::of(team))
        allgather(*board, team, send, receive);
    else
        engine::run(allgather(team, send, receive));
    team.finish();
}

void alltoall(Domain& domain, const Buffer* send, const Buffer& receive) {
    Team team(domain, {Collective::alltoall, block_bytes(send, receive)});
    if (Board* board = Board::of(team)) {
        alltoall(*board, team, send, receive);
    } else {
        const Blocks sent(send ? *send : receive);
        engine::run(alltoall(team, send ? &sent : nullptr, receive));
    }
    team.finish();
}

void allreduce(Domain& domain, const Buffer* send, const Buffer& receive, const Reduction& reduction) {
    Team team(domain, {Collective::allreduce, receive.bytes(), Purpose::unknown, reduction.operation()});
    if (Board* board = Board::of(team); board && can_reduce(*board, team, *receive.type))
        reduce(*board, team, send ? *send : receive, receive, reduction, everyone);
    else
        engine::run(allreduce(team, send, receive, reduction));
    team.finish();
}

void reduce(Domain& domain, const Buffer* send, const Buffer& receive, const Reduction& reduction, int root) {
    const Buffer& own = send ? *send : receive;
    Team team(domain, {Collective::reduce, own.bytes(), root, reduction.operation()});
    if (Board* board = Board::of(team); board && is_worth_meeting(team, own) && can_reduce(*board, team, *own.type))
        reduce(*board, team, own, receive, reduction, root);
    else
        engine::run(reduce(team, send, receive, reduction, root));
    team.finish();
}

} // namespace tutti::coll
