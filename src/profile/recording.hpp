#pragma once

#include "profile/event.hpp"

#include <string_view>

/// Whether this thread's calls go straight to their bindings: no profiler listens, or the call is being recorded
/// already. Testing it is all that the profiler costs a program that runs without it. It starts false, so that a
/// thread's first call looks for a profiler. It is exported for the OpenSHMEM library.
extern "C" [[gnu::visibility("default"), gnu::tls_model("initial-exec")]] __thread bool tutti_internal_unrecorded;

namespace tutti::engine {
class ProcessSet;
}

namespace tutti::profile {

class Recorder;

/// Records the call that is made during its life. An export that finds `tutti_internal_unrecorded` false opens one,
/// and calls itself again. Calls from the program's callbacks count as part of that call.
class Recording {
public:
    /// `name` must be a literal. `site` is the address in the program to which the call returns.
    Recording(const char* name, Category category, const void* site) noexcept;
    Recording(const Recording&) = delete;
    ~Recording();

    /// False if no profiler listens. The rest may be used only otherwise.
    bool is_on() const { return recorder_ != nullptr; }

    /// The act's peer, if it has one, is a rank of this job.
    void note(Deed deed, const Act& act) const;
    /// The same, where it is a rank among `members`, which the context has. Any other number is nobody.
    void note(Deed deed, Act act, const engine::ProcessSet& members) const;
    bool is_tracing() const;
    /// Tells a trace who is in a context. `remote` is null but in an intercommunicator.
    void introduce(std::uint64_t context, ContextKind kind, std::string_view name, const engine::ProcessSet& local,
                   const engine::ProcessSet* remote) const;
    /// The process is compared with the others of that name, and not with the rest of its program.
    void name_partition(std::string_view name) const;
    /// Level 0 turns the process's recording off after this call, and level 1 on. Others do nothing.
    void control(int level) const;

private:
    Recorder* recorder_ = nullptr;
};

} // namespace tutti::profile
