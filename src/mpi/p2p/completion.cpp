#include "mpi/p2p/completion.hpp"

#include "runtime/job.hpp"

namespace tutti::mpi {

void fail_as_stalled() {
    fail(ErrorClass::proc_failed_pending, "a process that could have sent the message has died; acknowledge that "
                                          "with MPIX_Comm_ack_failed to wait for the others");
}

void progress_for_pass(std::size_t length) {
    if (length <= short_list)
        return;
    // The requests that a pass looks at in the time of an idle round, which yields if the node is oversubscribed.
    const std::size_t per_round = runtime::Job::current().is_oversubscribed() ? 256 : 8;
    std::size_t idle_rounds = (length - short_list) / per_round;
    for (std::size_t rounds = 0; idle_rounds > 0 && rounds < length; ++rounds)
        if (!engine::poll())
            --idle_rounds;
}

int& search_start() {
    static constinit thread_local int start = 0;
    return start;
}

} // namespace tutti::mpi
