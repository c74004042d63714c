#pragma once

#include "mpi/check/claim.hpp"
#include "mpi/check/notes.hpp"
#include "mpi/request.hpp"
#include "rma/region.hpp"

#include <map>

namespace tutti::mpi::check {

/// Which bytes of one rank's window have been accessed, how, and by which calls.
class AccessLog {
public:
    /// Reports the first that conflicts with an earlier one.
    void add(ProcessName origin, const TargetAccess& access, int target, bool is_compared_with_own);
    void forget(Effect effect) { spans_[static_cast<std::size_t>(effect)].clear(); }

private:
    struct Accessor {
        ProcessName process;
        std::string call;
        runtime::Site site;
    };
    struct Span {
        Count end = 0;
        std::shared_ptr<const Accessor> accessor;
    };
    /// By their starts. They do not overlap, so a byte has only its first accessor.
    using Spans = std::map<Count, Span>;

    static Spans::iterator first_reaching(Spans& spans, Count start);
    static void fill_gaps(Spans& spans, Count start, Count end, const std::shared_ptr<const Accessor>& accessor);

    std::array<Spans, effect_count> spans_;
};

/// One operation, as the program has asked for it.
struct OneSidedCall {
    Effect effect{};
    /// The buffer at the origin that must stay as it is.
    datatype::Buffer buffer;
    int target = 0;
    /// In bytes, and how many of the target type's are accessed.
    Count offset = 0;
    const datatype::Datatype* type = nullptr;
    Count bytes = 0;
};

/// The checks of a window's operations, in one process. A negative target stands for all.
class WindowChecker {
public:
    WindowChecker(rma::Region& region, engine::ContextId id) : region_(region), id_(id) {}

    /// Follows the start of an operation. Gives what to run when its request, if it has one, is done.
    std::function<void()> note(const OneSidedCall& call);
    void complete_locally(int target);
    void complete(int target);

    /// An active epoch's accesses are told to their targets, which compare those of different origins. These precede
    /// the synchronisation, and `compare_origins` follows it.
    void end_fence_epoch();
    void end_access_epoch();
    void compare_origins();

private:
    struct Target {
        /// A request may get to its own first.
        std::vector<std::shared_ptr<std::optional<Seal>>> seals;
        AccessLog log;
        std::vector<TargetAccess> accesses;
    };

    template <typename Visit>
    void for_targets(int target, Visit visit);
    void tell_targets(std::uint64_t epoch);

    rma::Region& region_;
    engine::ContextId id_;
    std::uint64_t fences_ = 0;
    std::map<int, Target> targets_;
    /// As a target, by the epoch. Over a network a note may arrive a fence late.
    std::map<std::uint64_t, AccessLog> exposed_;
};

} // namespace tutti::mpi::check
