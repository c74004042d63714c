#include "coll/blocking.hpp"
#include "shmem/runtime.hpp"

namespace tutti::shmem {
namespace {

template <typename Query>
int query(Caller caller, TeamHandle handle, Query ask) {
    return guarded(caller, [&](Runtime& runtime) {
        const Team* team = runtime.teams.find(handle);
        return team ? ask(*team) : -1;
    });
}

Context& context_at(ContextHandle handle) {
    auto* context = reinterpret_cast<Context*>(handle);
    if (!context)
        fail(ErrorClass::arg, "the context is SHMEM_CTX_INVALID");
    if (!context->team)
        fail(ErrorClass::arg, "the context, or its team, has been destroyed");
    return *context;
}

} // namespace

int rank_in(Caller caller, TeamHandle team) {
    return query(caller, team, [](const Team& found) { return found.group.rank(); });
}

int size_of(Caller caller, TeamHandle team) {
    return query(caller, team, [](const Team& found) { return found.group.size(); });
}

int contexts_of(Caller caller, TeamHandle team) {
    return query(caller, team, [](const Team& found) { return found.contexts; });
}

int translate(Caller caller, TeamHandle from, int pe, TeamHandle to) {
    return query(caller, from, [&](const Team& source) {
        const Team* target = Runtime::get().teams.find(to);
        if (!target || pe < 0 || pe >= source.group.size())
            return -1;
        return target->group.members().rank_of(source.group.members()[pe]);
    });
}

bool split(Caller caller, TeamHandle parent, int start, int stride, int size, int contexts, TeamHandle& made) {
    made = TeamHandle::invalid;
    return guarded(caller, [&](Runtime& runtime) {
        Team* whole = runtime.teams.find(parent);
        const auto is_member = [&](Count rank) { return rank >= 0 && rank < whole->group.size(); };
        if (!whole || size < 1 || (stride == 0 && size > 1) || contexts < 0 || !is_member(start) ||
            !is_member(start + Count{stride} * (size - 1)))
            return false;
        std::vector<ProcessName> members(size);
        bool holds_caller = false;
        for (int rank = 0; rank < size; ++rank) {
            members[rank] = whole->group.members()[start + rank * stride];
            holds_caller |= start + rank * stride == whole->group.rank();
        }
        // The teams of one call are disjoint, so they can share an id.
        const engine::ContextId id = mix(whole->group.context().id(), ++whole->splits);
        if (holds_caller)
            made = runtime.teams.add(std::move(members), id, contexts);
        coll::barrier(whole->group);
        return true;
    });
}

void destroy(Caller caller, TeamHandle team) {
    guarded(caller, [&](Runtime& runtime) {
        if (team == TeamHandle::world || team == TeamHandle::shared)
            fail(ErrorClass::comm, "a predefined team cannot be destroyed");
        runtime.space.flush();
        if (const Team* found = runtime.teams.find(team))
            runtime.teams.remove(*found);
    });
}

ContextHandle create_context(Caller caller, TeamHandle team) {
    return guarded(caller, [&](Runtime& runtime) {
        const Team* found = runtime.teams.find(team);
        return ContextHandle{reinterpret_cast<std::uintptr_t>(found ? &runtime.teams.add_context(*found) : nullptr)};
    });
}

void destroy(Caller caller, ContextHandle context) {
    guarded(caller, [&](Runtime& runtime) {
        if (context == ContextHandle::standard)
            fail(ErrorClass::arg, "SHMEM_CTX_DEFAULT cannot be destroyed");
        runtime.space.flush();
        if (context != ContextHandle::invalid)
            runtime.teams.remove(context_at(context));
    });
}

TeamHandle team_of(Caller caller, ContextHandle context) {
    if (context <= ContextHandle::standard)
        return context == ContextHandle::standard ? TeamHandle::world : TeamHandle::invalid;
    return guarded(caller, [&](Runtime&) { return context_at(context).team->handle; });
}

// Threads come here for every operation on a context, so it takes no lock: a team's members never change.
int world_pe(Caller caller, ContextHandle context, int pe) {
    try {
        const int first = Runtime::get().world().members()[0].rank;
        const engine::ProcessSet& members = context_at(context).team->group.members();
        require_pe(pe, members.size());
        return members[pe].rank - first;
    } catch (const std::exception& error) {
        end_job(caller, error);
    }
}

} // namespace tutti::shmem
