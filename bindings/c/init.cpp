#include "c/arguments.hpp"
#include "c/thread_level.hpp"
#include "mpi/world.hpp"
#include "runtime/job.hpp"

namespace tutti::c {

int Init(int* /*argc*/, char*** /*argv*/) {
    return guarded([] { mpi::world::initialize(mpi::ThreadLevel::single); });
}

int Init_thread(int* /*argc*/, char*** /*argv*/, int wanted, int* provided) {
    return guarded([&] {
        const std::optional<mpi::ThreadLevel> level = thread_level_of(wanted);
        if (!level)
            fail(ErrorClass::arg, "required is {}, which is no level of thread support", wanted);
        required(provided, "provided") = wanted;
        mpi::world::initialize(*level);
    });
}

int Finalize() {
    return guarded([] { mpi::world::finalize(); });
}

int Initialized(int* flag) {
    return guarded([&] { required(flag, "flag") = mpi::world::is_initialized(); });
}

int Finalized(int* flag) {
    return guarded([&] { required(flag, "flag") = mpi::world::is_finalized(); });
}

int Query_thread(int* provided) {
    return guarded([&] {
        required(provided, "provided") = thread_levels.at(static_cast<std::size_t>(mpi::world::thread_level()));
    });
}

int Is_thread_main(int* flag) {
    return guarded([&] { required(flag, "flag") = mpi::world::is_main_thread(); });
}

int Abort(MPI_Comm /*comm*/, int code) {
    return guarded(
        [&] { runtime::Job::current().abort(code, fmt::format("MPI_Abort was called with code {}", code)); });
}

} // namespace tutti::c
