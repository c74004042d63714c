#include "mpi/dynamic/spawn.hpp"

#include "mpi/comm/derive.hpp"
#include "mpi/comm/introduction.hpp"
#include "mpi/dynamic/birth.hpp"
#include "mpi/dynamic/meeting.hpp"
#include "runtime/job.hpp"

namespace tutti::mpi {
namespace {

/// No reference is kept, so that the communicator goes with the program's handle. The id tells it from a later one.
Index parent_index = null_index;
engine::ContextId parent_id = 0;

Birth start_children(const engine::ProcessSet& parents, const std::vector<runtime::SpawnItem>& programs) {
    const engine::ContextId id = engine::fresh_context_id();
    runtime::Spawn start(runtime::Job::current(), programs, introduce(parents, id));
    return {id, *engine::wait_on_descriptor([&](os::Deadline until) { return start.test(until); })};
}

} // namespace

Ref<Communicator> spawn(Communicator& on, int root, const ListPrograms& list_programs,
                        std::vector<ErrorClass>& errors) {
    const auto [id, result] =
        Birth::decode(ask_root(on, root, [&] { return wire::encode(start_children(*on.local(), list_programs())); }));
    errors = result.errors;
    if (result.job == 0)
        throw Error(ErrorClass::spawn, result.reason);
    return make_child(on, on.local(), make_ref<engine::ProcessSet>(ProcessName{result.job, 0}, 1, result.size), id);
}

void meet_parent(Communicator& world) {
    const runtime::Job& job = runtime::Job::current();
    if (job.parent() == 0)
        return;
    // The spawn can fail until every child has started, and the parents must hear nothing from one that fails.
    engine::run(world.meet());
    const Ref<Communicator> parent = join_introduced(world, job.parent_data());
    parent->set_name("MPI_COMM_PARENT");
    parent_index = parent->make_handle();
    parent_id = parent->id();
}

Communicator* parent_communicator() {
    Communicator* found = Communicator::find(parent_index);
    return found && found->id() == parent_id && found->handles() > 0 ? found : nullptr;
}

} // namespace tutti::mpi
