#include "mpi/window/operations.hpp"
#include "c/window/window.hpp"
#include "memory/kind.hpp"
#include "mpi/check/watched_request.hpp"
#include "mpi/coll/op.hpp"

namespace tutti::c {
namespace {

using mpi::Completion;
using mpi::Operation;
using mpi::Target;
using mpi::check::Effect;

/// A target, and a buffer, as a call gives them.
struct Remote {
    int rank;
    Count displacement;
    Count count;
    MPI_Datatype type;

    [[gnu::always_inline]] Target checked() const {
        const bool is_untyped = type == null_handle<mpi::Type>() && count == 0;
        return {rank, displacement, non_negative(count, "target_count"),
                is_untyped ? &datatype::byte_type() : &committed_type(type).layout()};
    }
};

[[gnu::always_inline]] inline bool is_host_memory(const void* data) {
    return data && data != MPI_IN_PLACE && !memory::is_on_gpu(data);
}

struct Local {
    const void* data;
    Count count;
    MPI_Datatype type;

    [[gnu::always_inline]] bool is_like(const Remote& remote) const {
        return type == remote.type && count == remote.count && is_host_memory(data);
    }

    /// Both sides usually name one type, which need not be looked up again.
    [[gnu::always_inline]] Buffer checked(const char* name, const Remote& remote, const Target& target) const {
        return type == remote.type && count == remote.count ? buffer(data, count, *target.type, name)
                                                            : buffer(data, count, type, name);
    }
};

[[gnu::always_inline]] inline Operation predefined_operation(MPI_Op op) {
    const Operation operation = object<mpi::Op>(op).operation();
    if (operation == Operation::user) [[unlikely]]
        fail(ErrorClass::op, "one-sided calls take only predefined operations");
    return operation;
}

[[gnu::always_inline]] inline void require_predefined(const Target& target) {
    if (!rma::is_predefined(*target.type)) [[unlikely]]
        fail(ErrorClass::type, "the datatype must be a predefined one");
}

/// What the checks need to know of an action that has begun.
struct Summary {
    Effect effect;
    /// The buffer that must stay as it is.
    Local sealed;
    /// Whether that, and not the target's count, tells how much is accessed.
    bool is_sized_by_origin = false;
};

Summary summary_of_fetch(const Local& origin, MPI_Op op) {
    return predefined_operation(op) == Operation::no_op ? Summary{Effect::fetches, {nullptr, 0, MPI_BYTE}}
                                                        : Summary{Effect::accumulates, origin};
}

[[gnu::cold]] std::function<void()> check_action(Window& window, const Remote& remote, const Summary& summary) {
    const Target target = remote.checked();
    const Buffer sealed = summary.sealed.checked("origin_addr", remote, target);
    return window.checker()->note({summary.effect, sealed, target.rank,
                                   target.displacement * window.region().part(target.rank).unit, target.type,
                                   summary.is_sized_by_origin ? sealed.bytes() : target.count * target.type->size()});
}

struct Putting {
    Local origin;

    Summary summary(const Remote& /*remote*/) const { return {Effect::writes, origin, true}; }

    [[gnu::always_inline]] bool try_at_once(Window& window, const Remote& remote) const {
        return origin.is_like(remote) && mpi::try_put_at_once(window, origin.data, remote.checked());
    }

    [[gnu::always_inline]] void operator()(Window& window, const Remote& remote, Completion* completion) const {
        const Target target = remote.checked();
        mpi::put(window, origin.checked("origin_addr", remote, target), target, completion);
    }
};

struct Getting {
    Local origin;

    Summary summary(const Remote& /*remote*/) const { return {Effect::reads, origin}; }

    [[gnu::always_inline]] bool try_at_once(Window& window, const Remote& remote) const {
        return origin.is_like(remote) && mpi::try_get_at_once(window, const_cast<void*>(origin.data), remote.checked());
    }

    [[gnu::always_inline]] void operator()(Window& window, const Remote& remote, Completion* completion) const {
        const Target target = remote.checked();
        mpi::get(window, origin.checked("origin_addr", remote, target), target, completion);
    }
};

struct Accumulating {
    Local origin;
    MPI_Op op;

    Summary summary(const Remote& /*remote*/) const { return {Effect::accumulates, origin, true}; }

    [[gnu::always_inline]] void operator()(Window& window, const Remote& remote, Completion* completion) const {
        const Target target = remote.checked();
        mpi::accumulate(window, origin.checked("origin_addr", remote, target), target, predefined_operation(op),
                        completion);
    }
};

struct Fetching {
    Local origin;
    Local result;
    MPI_Op op;

    Summary summary(const Remote& /*remote*/) const { return summary_of_fetch(origin, op); }

    [[gnu::always_inline]] void operator()(Window& window, const Remote& remote, Completion* completion) const {
        const Target target = remote.checked();
        const Operation operation = predefined_operation(op);
        const Buffer operand = operation == Operation::no_op ? Buffer{} : origin.checked("origin_addr", remote, target);
        mpi::get_accumulate(window, operand, result.checked("result_addr", remote, target), target, operation,
                            completion);
    }
};

/// MPI_Fetch_and_op, whose buffers are like its target.
struct FetchingOne {
    const void* origin;
    void* result;
    MPI_Op op;

    Summary summary(const Remote& remote) const { return summary_of_fetch({origin, 1, remote.type}, op); }

    [[gnu::always_inline]] bool try_at_once(Window& window, const Remote& remote) const {
        const Target target = remote.checked();
        require_predefined(target);
        return is_host_memory(origin) && is_host_memory(result) &&
               mpi::try_fetch_and_op_at_once(window, origin, result, target, predefined_operation(op));
    }

    void operator()(Window& window, const Remote& remote, Completion* /*completion*/) const {
        const Target target = remote.checked();
        const Operation operation = predefined_operation(op);
        const Buffer operand =
            operation == Operation::no_op ? Buffer{} : buffer(origin, 1, *target.type, "origin_addr");
        mpi::fetch_and_op(window, operand, buffer(result, 1, *target.type, "result_addr"), target, operation);
    }
};

struct Swapping {
    const void* origin;
    const void* expected;
    void* result;

    Summary summary(const Remote& remote) const { return {Effect::accumulates, {origin, 1, remote.type}}; }

    void operator()(Window& window, const Remote& remote, Completion* /*completion*/) const {
        const Target target = remote.checked();
        require_predefined(target);
        mpi::compare_and_swap(window, buffer(origin, 1, remote.type, "origin_addr"),
                              buffer(expected, 1, remote.type, "compare_addr"),
                              buffer(result, 1, remote.type, "result_addr"), target);
    }
};

template <typename Action>
[[gnu::noinline]] void act_out_of_line(Window& window, Remote remote, Action action) {
    action(window, remote, nullptr);
    if (window.checker()) [[unlikely]]
        check_action(window, remote, action.summary(remote));
}

/// An action may have a quick way, which so gets the registers to itself.
template <typename Action>
[[gnu::always_inline]] inline int perform(MPI_Win win, const Remote& remote, const Action& action) {
    return guarded(
        win, [&](Window & window) __attribute__((always_inline)) {
            if (!is_process(window, remote.rank, "target_rank"))
                return;
            if (window.checker()) [[unlikely]]
                return act_out_of_line(window, remote, action);
            if constexpr (!requires { action.try_at_once(window, remote); })
                action(window, remote, nullptr);
            else if (!action.try_at_once(window, remote))
                act_out_of_line(window, remote, action);
        });
}

template <typename Action>
int begin(MPI_Win win, const Remote& remote, const Action& action, MPI_Request* request) {
    return guarded(win, [&](Window& window) {
        MPI_Request& handle = required(request, "request");
        const auto begun = make_ref<mpi::WindowRequest>(window);
        begun->start();
        Ref<mpi::Request> made(begun);
        if (is_process(window, remote.rank, "target_rank")) {
            window.epochs().require_passive();
            action(window, remote, &begun->completion());
            if (window.checker()) [[unlikely]]
                made = mpi::make_request<mpi::check::WatchedRequest>(
                    made, std::vector<mpi::check::Use>(),
                    [on_done = check_action(window, remote, action.summary(remote))](auto&) { on_done(); });
        }
        handle = new_handle(made);
    });
}

} // namespace

[[gnu::always_inline]] inline int Put(const void* data, Count count, MPI_Datatype type, int rank, Count displacement,
                                      Count target_count, MPI_Datatype target_type, MPI_Win win) {
    return perform(win, {rank, displacement, target_count, target_type}, Putting{{data, count, type}});
}

int Rput(const void* data, Count count, MPI_Datatype type, int rank, Count displacement, Count target_count,
         MPI_Datatype target_type, MPI_Win win, MPI_Request* request) {
    return begin(win, {rank, displacement, target_count, target_type}, Putting{{data, count, type}}, request);
}

[[gnu::always_inline]] inline int Get(void* data, Count count, MPI_Datatype type, int rank, Count displacement,
                                      Count target_count, MPI_Datatype target_type, MPI_Win win) {
    return perform(win, {rank, displacement, target_count, target_type}, Getting{{data, count, type}});
}

int Rget(void* data, Count count, MPI_Datatype type, int rank, Count displacement, Count target_count,
         MPI_Datatype target_type, MPI_Win win, MPI_Request* request) {
    return begin(win, {rank, displacement, target_count, target_type}, Getting{{data, count, type}}, request);
}

int Accumulate(const void* data, Count count, MPI_Datatype type, int rank, Count displacement, Count target_count,
               MPI_Datatype target_type, MPI_Op op, MPI_Win win) {
    return perform(win, {rank, displacement, target_count, target_type}, Accumulating{{data, count, type}, op});
}

int Raccumulate(const void* data, Count count, MPI_Datatype type, int rank, Count displacement, Count target_count,
                MPI_Datatype target_type, MPI_Op op, MPI_Win win, MPI_Request* request) {
    return begin(win, {rank, displacement, target_count, target_type}, Accumulating{{data, count, type}, op}, request);
}

int Get_accumulate(const void* data, Count count, MPI_Datatype type, void* result, Count result_count,
                   MPI_Datatype result_type, int rank, Count displacement, Count target_count, MPI_Datatype target_type,
                   MPI_Op op, MPI_Win win) {
    return perform(win, {rank, displacement, target_count, target_type},
                   Fetching{{data, count, type}, {result, result_count, result_type}, op});
}

int Rget_accumulate(const void* data, Count count, MPI_Datatype type, void* result, Count result_count,
                    MPI_Datatype result_type, int rank, Count displacement, Count target_count,
                    MPI_Datatype target_type, MPI_Op op, MPI_Win win, MPI_Request* request) {
    return begin(win, {rank, displacement, target_count, target_type},
                 Fetching{{data, count, type}, {result, result_count, result_type}, op}, request);
}

[[gnu::always_inline]] inline int Fetch_and_op(const void* data, void* result, MPI_Datatype type, int rank,
                                               Count displacement, MPI_Op op, MPI_Win win) {
    return perform(win, {rank, displacement, 1, type}, FetchingOne{data, result, op});
}

int Compare_and_swap(const void* data, const void* expected, void* result, MPI_Datatype type, int rank,
                     Count displacement, MPI_Win win) {
    return perform(win, {rank, displacement, 1, type}, Swapping{data, expected, result});
}

} // namespace tutti::c
