#pragma once

#include "mpi/comm/communicator.hpp"

namespace tutti::mpi::check {

/// Lets the program's messages be told from the library's, also once their communicator has gone.
void note_communicator(engine::ContextId id);

/// Collective. Rank 0 prints what the ranks have left behind, if anything, and will then exit with a failure. The job
/// runs on, since its results are sound and may be yet to be written.
void report_leftovers(Communicator& world);

/// Ends the job if a request is active. For the last session's end, which is not collective.
void refuse_pending_requests();

} // namespace tutti::mpi::check
