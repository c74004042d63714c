#pragma once

#include "engine/progress/call.hpp"
#include "engine/progress/progress.hpp"
#include "library/library.hpp"
#include "shmem/heap.hpp"
#include "shmem/teams.hpp"

namespace tutti::shmem {

/// What exists from the first initialisation to the finalisation that matches it.
struct Runtime {
    /// Collective.
    explicit Runtime(engine::ContextId id);

    static Runtime& get() {
        if (!instance) [[unlikely]]
            fail(ErrorClass::other, "called before shmem_init, or after shmem_finalize");
        return *instance;
    }

    coll::CollectiveGroup& world() { return teams.world().group; }
    /// Completes this PE's operations, and waits for all the others to do so.
    void barrier();

    Teams teams;
    Space space;
    Heap heap;
    ThreadLevel thread_level = ThreadLevel::serialized;
    int initialisations = 0;

    static inline constinit Runtime* instance = nullptr;
};

/// OpenSHMEM has no way to return an error.
[[noreturn, gnu::cold]] void end_job(Caller caller, const std::exception& error);

/// Set while an export calls itself for the profiler, and so does not return to the program: see RecordedCall.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local const void* recorded_site = nullptr;

inline const void* site_of(Caller caller) {
    return recorded_site ? recorded_site : caller.site;
}

/// Runs `body(runtime)` as one call into the core.
template <typename Body>
auto guarded(Caller caller, Body body) noexcept {
    const engine::Call call(library::lock, caller.name, site_of(caller));
    engine::count_call();
    try {
        return body(Runtime::get());
    } catch (const std::exception& error) {
        end_job(caller, error);
    }
}

inline void require_symmetric(const void* address, std::size_t bytes, const char* role) {
    if (bytes > 0 && !addresses.find(address, bytes)) [[unlikely]]
        fail_as_not_symmetric(address, bytes, role);
}

} // namespace tutti::shmem
