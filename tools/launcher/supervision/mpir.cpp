#include "launcher/supervision/mpir.hpp"

#include "base/wire.hpp"
#include "runtime/protocol.hpp"

#include <sys/mman.h>

#include <algorithm>

// The names and types are those of "The MPIR Process Acquisition Interface", version 1.1.
// NOLINTBEGIN(readability-identifier-naming, cppcoreguidelines-avoid-non-const-global-variables)
#pragma GCC visibility push(default)
extern "C" {

struct MPIR_PROCDESC {
    const char* host_name;
    const char* executable_name;
    int pid;
};

volatile int MPIR_being_debugged = 0;
volatile int MPIR_debug_state = 0;
MPIR_PROCDESC* MPIR_proctable = nullptr;
int MPIR_proctable_size = 0;
// These two count by being there.
int MPIR_i_am_starter = 0;
int MPIR_partial_attach_ok = 0;

[[gnu::noinline]] void MPIR_Breakpoint() {
    asm volatile("" ::: "memory");
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, cppcoreguidelines-avoid-non-const-global-variables)

namespace tutti::launcher::mpir {
namespace {

constexpr int debug_spawned = 1;
/// A rank that has not called MPI_Init by then is shown as it is, though it may be a wrapper.
constexpr std::chrono::seconds patience_with_init{10};

/// Shared by the reaper and the launcher.
constinit std::atomic<JobId>* debugged_job = nullptr;

void show_ranks(runtime::JobDescription described) {
    static const runtime::JobDescription job = std::move(described);
    static std::vector<MPIR_PROCDESC> table;
    for (const runtime::RankDescription& rank : job.ranks)
        table.push_back({rank.host.c_str(), rank.command.c_str(), rank.pid});
    MPIR_proctable = table.data();
    MPIR_proctable_size = static_cast<int>(table.size());
    MPIR_debug_state = debug_spawned;
    MPIR_Breakpoint();
}

} // namespace

bool is_being_debugged() {
    return MPIR_being_debugged != 0;
}

void prepare() {
    void* page = ::mmap(nullptr, sizeof *debugged_job, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        fail_with_errno(ErrorClass::no_mem, "cannot map memory");
    debugged_job = new (page) std::atomic<JobId>(0);
}

void name_job(JobId job) {
    *debugged_job = job;
}

void serve() try {
    if (!is_being_debugged() || MPIR_proctable || !debugged_job)
        return;
    const auto launcher = runtime::connect_to_job(*debugged_job, {});
    if (!launcher)
        return;
    static const os::Deadline patience_ends = os::Clock::now() + patience_with_init;
    const auto answer = launcher->ask(registry::Verb::describe).next(os::Clock::now() + std::chrono::seconds(1));
    if (!answer)
        return;
    auto job = wire::decode<runtime::JobDescription>(*answer);
    const auto is_starting = [](const runtime::RankDescription& rank) {
        return rank.phase == runtime::Phase::not_started && (rank.pid == 0 || os::Clock::now() < patience_ends);
    };
    if (std::ranges::any_of(job.ranks, is_starting))
        return;
    show_ranks(std::move(job));
    launcher->ask(registry::Verb::resume).wait();
} catch (const Error&) { // The job has ended.
}

} // namespace tutti::launcher::mpir
