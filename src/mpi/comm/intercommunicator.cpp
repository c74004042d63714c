#include "mpi/comm/intercommunicator.hpp"

#include "coll/blocking.hpp"
#include "mpi/comm/derive.hpp"
#include "mpi/comm/group_algebra.hpp"
#include "mpi/comm/introduction.hpp"
#include "mpi/comm/setup_context.hpp"

#include <algorithm>

namespace tutti::mpi {
namespace {

ProcessName leader_of(const ProcessSet& group, int rank, const char* argument) {
    if (rank < 0 || rank >= group.size())
        fail(ErrorClass::rank, "{} is {}, but its group has ranks 0 to {}", argument, rank, group.size() - 1);
    return group[rank];
}

std::string meet_other_leader(const ProcessSet& local, const FindBridge& find_bridge) {
    const Bridge bridge = find_bridge();
    if (local.rank_of(bridge.other_leader) != ProcessSet::absent)
        fail(ErrorClass::rank, "remote_leader is a member of the local group");
    return swap_introductions(local, [&](const std::string& ours) {
        return SetupContext(bridge.occasion, bridge.peer).swap(bridge.other_leader, ours);
    });
}

Ref<Communicator> join_groups(const Members& local, Session* session, int leader, SetupContext among_local,
                              const FindBridge& find_bridge) {
    leader_of(*local, leader, "local_leader");
    const auto meet = [&] { return meet_other_leader(*local, find_bridge); };
    Ref<Communicator> inter = join_introduced(local, session, among_local.share(*local, leader, meet));
    wait_for_members(*inter);
    return inter;
}

} // namespace

Bridge bridge_over(const Communicator& peer, int other_leader, int tag) {
    return {leader_of(*peer.remote(), other_leader, "remote_leader"), mix(peer.id_for(SideContext::bridge), tag),
            &peer};
}

Bridge bridge_to(const Group& remote, int other_leader, std::string_view tag) {
    return {leader_of(*remote.members(), other_leader, "remote_leader"), hash_tag(tag)};
}

Ref<Communicator> create_intercommunicator(Communicator& local, int leader, const FindBridge& find_bridge) {
    local.require_intra();
    Ref<Communicator> inter =
        join_groups(local.local(), local.session(), leader, {local.next_derived_id(), &local}, find_bridge);
    inter->inherit_errhandler(local);
    return inter;
}

Ref<Communicator> create_intercommunicator(const Group& local, int leader, std::string_view tag,
                                           const FindBridge& find_bridge) {
    const Members& members = local.members();
    if (members->own_rank() == ProcessSet::absent)
        fail(ErrorClass::group, "local_group does not hold the calling process");
    return join_groups(members, local.session(), leader, {mix(members->hash(), hash_tag(tag)), nullptr}, find_bridge);
}

Ref<Communicator> merge(Communicator& inter, bool is_high) {
    inter.require_inter();
    const engine::ContextId id = inter.next_derived_id();
    const ProcessSet& local = *inter.local();
    const ProcessSet& remote = *inter.remote();
    const std::vector<char> highs = coll::allgather_value<char>(inter.whole_group(), is_high ? 1 : 0);
    const auto place = [&](const ProcessSet& group) {
        const int start = inter.start_in_whole(group);
        if (std::count(&highs[start], &highs[start] + group.size(), highs[start]) != group.size())
            fail(ErrorClass::not_same, "high differs between the processes of one group");
        return std::pair(highs[start], start);
    };
    return make_child(inter, place(local) < place(remote) ? union_of(local, remote) : union_of(remote, local), nullptr,
                      id);
}

} // namespace tutti::mpi
