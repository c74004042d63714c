#pragma once

#include "runtime/stacks/python.hpp"
#include "stacks/symbols.hpp"

#include <optional>

namespace tutti::stacks {

using runtime::Python;

struct NativeFrame {
    /// Within the call, or the instruction that was interrupted.
    Site site;
    /// Whether a signal's handler runs in the frames that follow.
    bool is_interrupted = false;
};

/// A thread's frames, the outermost first.
struct RawStack {
    std::vector<NativeFrame> native;
    std::vector<Frame> python;
    /// Whether the outermost frames are missing.
    bool is_cut = false;
};

/// Another process on this host, seen from outside.
class Process {
public:
    explicit Process(pid_t pid);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;

    /// The main thread is first. Tutti's own are left out.
    std::vector<pid_t> threads() const;
    /// Stops the thread for a moment. Throws, with words for a report, if that cannot be done.
    RawStack unwind(pid_t thread);

    /// Leads to one of its files, though that lie in a container, or be its program and have been rebuilt since.
    std::string path_to(const std::string& file) const;
    const std::string& program() const { return program_; }

private:
    NativeFrame frame_at(Dwarf_Addr address) const;

    pid_t pid_;
    std::string program_;
    Session session_{nullptr, dwfl_end};
    std::optional<Python> python_;
};

} // namespace tutti::stacks
