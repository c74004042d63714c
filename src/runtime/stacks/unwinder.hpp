#pragma once

#include "base/wire.hpp"
#include "os/descriptor.hpp"
#include "os/process.hpp"
#include "runtime/hang/wait_state.hpp"
#include "runtime/stacks/stack.hpp"

#include <map>

/// The unwinder is a program of its own, in tools/stacks: debugging information may be huge or damaged, and neither a
/// rank nor a daemon can afford to read it. Its first argument says what it is asked for:
///     sites    SECONDS  Its input is a list of Sites, and its output their names.
///     paths    SECONDS  Its input is a list of CallPaths, and its output the frames of each.
///     stacks   SECONDS  Its input is a list of Tracees, and its output their JobStacks.
///     failure  JOB RANK SOCKET THREAD SIGNAL
///                       The stack of that thread of its parent goes to the launcher, or to its standard error if
///                       SOCKET is empty.
namespace tutti::runtime {

struct Tracee {
    ProcessName process;
    std::int32_t pid = 0;

    static auto wire(auto& self) { return std::tie(self.process, self.pid); }
};

/// A stack that a rank has taken of itself. The outermost frames are first.
struct CallPath {
    std::vector<Site> native;
    std::vector<Frame> python;
    /// Whether the outermost frames are missing.
    bool is_cut = false;

    auto operator<=>(const CallPath&) const = default;
    static auto wire(auto& self) { return std::tie(self.native, self.python, self.is_cut); }
};

struct JobStacks {
    JobId job = 0;
    Stacks stacks;

    static auto wire(auto& self) { return std::tie(self.job, self.stacks); }
};

/// After this the unwinder reads no more debugging information, and after twice as long it ends.
inline constexpr std::chrono::seconds patience_with_stacks{8};

/// How to start it, but for its further arguments.
os::ProcessPlan unwinder_plan(std::string_view task);

/// A run of the unwinder. Its owner waits for the process.
class Unwinder {
public:
    Unwinder(std::string_view task, std::chrono::seconds patience, std::string_view input);

    pid_t pid() const { return pid_; }
    /// Throws if it has not finished well.
    template <typename T>
    T answer() const {
        return wire::decode<T>(output());
    }

private:
    std::string output() const;

    os::Descriptor output_;
    pid_t pid_ = 0;
};

/// Gives each site its name: "solver.c:41", or as much as its file can tell in the time given.
void name_sites(std::map<Site, std::string>& names, std::chrono::seconds patience = std::chrono::seconds(2));
/// Gives each path the frames that a report shows; none if that fails.
void name_paths(std::map<CallPath, std::vector<Frame>>& names, std::chrono::seconds patience);

} // namespace tutti::runtime
