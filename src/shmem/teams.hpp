#pragma once

#include "coll/collective_group.hpp"
#include "shmem/api.hpp"

#include <deque>
#include <map>

namespace tutti::shmem {

struct Team {
    Team(TeamHandle handle, const Ref<const engine::ProcessSet>& members, engine::ContextId id, int contexts = 0)
        : handle(handle), group(members, id), contexts(contexts) {}

    TeamHandle handle;
    coll::CollectiveGroup group;
    /// What the program asked for. There is no limit.
    int contexts;
    std::uint64_t splits = 0;
};

/// A way of numbering PEs. All contexts share one path to each PE, so to complete one's operations completes all.
struct Context {
    /// Null once the context has been destroyed.
    const Team* team = nullptr;
};

/// This PE's teams, active sets and contexts.
class Teams {
public:
    explicit Teams(engine::ContextId id);

    Team& world() { return world_; }
    /// Null for the invalid team; throws for one that has been destroyed.
    Team* find(TeamHandle handle) { return handle == TeamHandle::world ? &world_ : find_other(handle); }
    /// Throws unless the active set is sound and holds this PE.
    Team* find(const Party& party) { return party.is_active_set ? &active_set(party) : find(party.team); }
    /// The first to be added is TeamHandle::shared.
    TeamHandle add(std::vector<ProcessName> members, engine::ContextId id, int contexts);
    /// Destroys the team's contexts too.
    void remove(const Team& team);

    Context& add_context(const Team& team);
    void remove(Context& context);

private:
    Team* find_other(TeamHandle handle);
    Team& active_set(const Party& party);

    Team world_;
    std::map<TeamHandle, Team> others_;
    std::uintptr_t next_handle_ = static_cast<std::uintptr_t>(TeamHandle::shared);
    /// By start, stride and size. Each is made when it is first used, with no message.
    std::map<std::array<int, 3>, Team> active_sets_;
    /// Kept when destroyed, so that a stale handle points at something.
    std::deque<Context> contexts_;
    std::deque<Context*> spare_contexts_;
};

} // namespace tutti::shmem
