#pragma once

#include "engine/process_set.hpp"

// What the world model and every session share. It runs while any of them does, and can start again afterwards.
namespace tutti::mpi::instance {

void acquire();
void release();
bool is_running();
bool has_ever_run();
/// Whether the next release ends it.
bool has_one_user();

/// The processes that were launched together with this one.
Ref<const engine::ProcessSet> job_members();
/// Those of them that make MPI_COMM_WORLD: all, unless each program has a world of its own.
Ref<const engine::ProcessSet> world_members();
Ref<const engine::ProcessSet> self_alone();

} // namespace tutti::mpi::instance
