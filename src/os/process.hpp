#pragma once

#include "os/cpu/cpus.hpp"

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace tutti::os {

struct ProcessPlan {
    std::string executable;
    std::vector<std::string> arguments;
    std::vector<std::string> environment;
    /// Empty to stay in the current one.
    std::string directory;
    /// What become its standard input, output and error.
    std::array<int, 3> streams{0, 1, 2};
    /// Descriptors that it keeps under their present numbers.
    std::vector<int> inherited;
    /// Empty to leave it unbound.
    CpuList cpus;
    /// Its soft limit on open files; 0 for this process's.
    std::uint64_t open_file_limit = 0;
    bool dies_with_parent = false;
    /// Whether it leaves the terminal, and so hears no Ctrl-C and cannot prompt.
    bool has_own_session = false;
};

/// Starts a child with no signal blocked, without copying this process. Throws if the program could not be run.
pid_t start_process(const ProcessPlan& plan);

/// Waits until a child has ended. A signal's handler may call it.
void wait_for_child(pid_t child);

/// The array that exec takes. It points into `words`.
std::vector<char*> as_argv(const std::vector<std::string>& words);

/// Opens /dev/null for each standard stream that is closed, so that no pipe or socket takes its number.
void plug_standard_streams();

/// Raises the soft limit on open files to the hard one, and returns what it was.
std::uint64_t raise_open_file_limit();

/// Whether this process has children, living or not yet waited for.
bool has_children();
std::vector<pid_t> list_children();
/// Kills and waits for the children that are not `spared`, until there are none. In a subreaper, which adopts orphans,
/// that ends every descendant. It removes the shared files that they leave.
void kill_children(const std::vector<pid_t>& spared = {});

/// For example "signal 11 (SIGSEGV, Segmentation fault)".
std::string describe_signal(int number);

/// What a shell would give for a status from waitpid.
int exit_code_of(int status);

} // namespace tutti::os
