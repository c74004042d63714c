#include "runtime/pmi/detect.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>

namespace tutti::runtime::foreign {
namespace {

constexpr std::string_view way_out = "To run it as a job of one, put 'mpiexec -n 1' before the program";

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

int number_in(const char* name) {
    const auto number = parse_integer<int>(variable(name));
    if (!number)
        fail(ErrorClass::other, "{} is '{}', which is not a number", name, variable(name));
    return *number;
}

bool has_pmi_socket() {
    struct stat status {};
    return ::fstat(parse_integer<int>(variable("PMI_FD")).value_or(-1), &status) == 0 && S_ISSOCK(status.st_mode);
}

std::unique_ptr<Client> connect_by_pmi_socket() {
    os::Descriptor socket(number_in("PMI_FD"));
    ::fcntl(socket.get(), F_SETFD, FD_CLOEXEC);
    // A launcher that lacks a version may end the job when asked for it. All have the first, and Slurm, which alone
    // sets PMI_JOBID, prefers the second. Hydra, which alone sets MPI_LOCALNRANKS, may pass on that of an outer step.
    const bool is_slurm = !variable("PMI_JOBID").empty() && variable("MPI_LOCALNRANKS").empty();
    if (variable("PMI_VERSION") == "2" || (variable("PMI_VERSION").empty() && is_slurm))
        return connect_by_pmi2(std::move(socket), number_in("PMI_RANK"), variable("PMI_JOBID"));
    return connect_by_pmi1(std::move(socket), number_in("PMI_RANK"), number_in("PMI_SIZE"));
}

/// `srun --pty` gives its first task a terminal, and what is typed there is meant to run alone.
bool is_in_slurm_shell() {
    return !variable("SLURM_PTY_PORT").empty() && variable("SLURM_PROCID") == "0";
}

/// A variable that a launcher sets in the processes that it starts, and in no batch script.
struct Sign {
    const char* variable;
    /// The least value that shows there to be other processes: 2 for a size, and 1 for a rank.
    int least;
    std::string_view advice;
};

constexpr std::string_view use_mpiexec = "Start it with Tutti's mpiexec, or have the launcher offer PMIx or PMI";
constexpr std::array signs{
    Sign{"SLURM_STEP_NUM_TASKS", 2, "Use 'srun --mpi=pmix', 'srun --mpi=pmi2' or Tutti's mpiexec"},
    Sign{"OMPI_COMM_WORLD_SIZE", 2, use_mpiexec},
    Sign{"PMI_SIZE", 2, use_mpiexec},
    Sign{"MV2_COMM_WORLD_SIZE", 2, use_mpiexec},
    Sign{"JSM_NAMESPACE_SIZE", 2, use_mpiexec},
    Sign{"FLUX_TASK_RANK", 1, use_mpiexec},
    Sign{"PALS_RANKID", 1, use_mpiexec},
    Sign{"ALPS_APP_PE", 1, use_mpiexec},
};

} // namespace

// Launchers start each other's daemons, so several may have left their variables. A socket is the surest sign of the
// innermost, since daemons close what they inherit.
std::unique_ptr<Client> connect_to_launcher() try {
    if (has_pmi_socket())
        return connect_by_pmi_socket();
    if (!variable("PMI_PORT").empty() && !variable("PMI_ID").empty())
        return connect_by_pmi_port(variable("PMI_PORT"), number_in("PMI_ID"));
    if (!variable("PMIX_NAMESPACE").empty())
        return connect_by_pmix();
    if (!variable("PMI_FD").empty() && variable("PMI_SIZE") != "1")
        fail(ErrorClass::other, "PMI_FD is '{}', which is no open socket; a wrapper must leave it open",
             variable("PMI_FD"));
    return nullptr;
} catch (const Error& error) {
    fail(ErrorClass::other, "cannot talk to the launcher that started this process: {}. {}", error.what(), way_out);
}

void check_started_alone() {
    if (is_in_slurm_shell())
        return;
    for (const Sign& sign : signs)
        if (parse_integer<int>(variable(sign.variable)).value_or(0) >= sign.least)
            fail(ErrorClass::other,
                 "this process is one of several ({}={}), but their launcher offers no way to reach the others. {}. {}",
                 sign.variable, variable(sign.variable), sign.advice, way_out);
}

} // namespace tutti::runtime::foreign
