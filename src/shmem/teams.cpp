#include "shmem/teams.hpp"

#include "runtime/job.hpp"
#include "runtime/world.hpp"

namespace tutti::shmem {
namespace {

Ref<const engine::ProcessSet> stride_of_world(int start, int stride, int size) {
    const ProcessName first{runtime::Job::current().self().job,
                            runtime::world_ranks(runtime::Job::current()).first + start};
    return make_ref<engine::ProcessSet>(first, stride, size);
}

} // namespace

Teams::Teams(engine::ContextId id)
    : world_(TeamHandle::world, stride_of_world(0, 1, runtime::world_ranks(runtime::Job::current()).size), id) {}

Team* Teams::find_other(TeamHandle handle) {
    if (handle == TeamHandle::invalid)
        return nullptr;
    const auto found = others_.find(handle);
    if (found == others_.end())
        fail(ErrorClass::comm, "the team is not a valid handle: it has been destroyed, or was never set");
    return &found->second;
}

Team& Teams::active_set(const Party& party) {
    const int pes = world_.group.size();
    if (party.start == 0 && party.log_stride == 0 && party.size == pes)
        return world_;
    const auto reject = [&](const std::string& cause) {
        fail(ErrorClass::group, "the active set (PE_start={}, logPE_stride={}, PE_size={}) {}", party.start,
             party.log_stride, party.size, cause);
    };
    if (party.start < 0 || party.log_stride < 0 || party.log_stride > 30 || party.size < 1)
        reject("is malformed: the size must be positive, the start not negative, and the stride's logarithm 0 to 30");
    const int stride = party.size == 1 ? 1 : 1 << party.log_stride;
    if (const Count last = party.start + Count{stride} * (party.size - 1); last >= pes)
        reject(fmt::format("reaches PE {}, but the PEs are 0 to {}", last, pes - 1));
    const int distance = world_.group.rank() - party.start;
    if (distance < 0 || distance % stride != 0 || distance / stride >= party.size)
        reject(fmt::format("does not hold the caller, PE {}", world_.group.rank()));

    const std::array key{party.start, stride, party.size};
    if (const auto found = active_sets_.find(key); found != active_sets_.end())
        return found->second;
    const auto members = stride_of_world(party.start, stride, party.size);
    const engine::ContextId id = mix(world_.group.context().id(), members->hash());
    return active_sets_.try_emplace(key, TeamHandle::invalid, members, id).first->second;
}

TeamHandle Teams::add(std::vector<ProcessName> members, engine::ContextId id, int contexts) {
    const TeamHandle handle{next_handle_++};
    others_.try_emplace(handle, handle, make_ref<engine::ProcessSet>(std::move(members)), id, contexts);
    return handle;
}

void Teams::remove(const Team& team) {
    for (Context& context : contexts_)
        if (context.team == &team)
            remove(context);
    others_.erase(TeamHandle{team.handle});
}

Context& Teams::add_context(const Team& team) {
    if (spare_contexts_.empty())
        return contexts_.emplace_back(Context{&team});
    Context& context = *spare_contexts_.front();
    spare_contexts_.pop_front();
    context.team = &team;
    return context;
}

void Teams::remove(Context& context) {
    context.team = nullptr;
    spare_contexts_.push_back(&context);
}

} // namespace tutti::shmem
