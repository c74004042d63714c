#pragma once

#include "mpi/request.hpp"
#include "mpi/window/window.hpp"

// MPI's one-sided operations: its checks, and then the region's operation. They are inline, since on shared memory the
// checks are most of the work.
namespace tutti::mpi {

using datatype::Buffer;
using datatype::Operation;
using rma::Completion;

/// The target's side of an operation, as MPI's calls give it.
struct Target {
    int rank;
    Count displacement;
    Count count;
    const datatype::Datatype* type;
};

namespace detail {
[[noreturn, gnu::cold]] void reject_range(const rma::Region::Part& part, const Target& target);
/// Throws unless both types are made of one and the same kind of element.
void require_same_element(const datatype::Datatype& local, const datatype::Datatype& target, const char* name);
void fetch_more_than_updated(Window& window, rma::Update update, const rma::Place& place, Completion* completion);

[[gnu::always_inline]] inline void require_room(Count bytes, Count room, const char* name) {
    if (bytes > room) [[unlikely]]
        fail(ErrorClass::truncate, "{} bytes do not fit in the {}, whose count and type make {}", bytes, name, room);
}

/// Checks the epoch and the range.
[[gnu::always_inline]] inline rma::Place locate(Window& window, const Target& target) {
    window.epochs().admit(target.rank);
    rma::Place place{target.rank, target.displacement, target.count, target.type};
    if (window.region().is_own_part_on_gpu(target.rank)) [[unlikely]]
        place.type = &target.type->on_gpu();
    const Count bytes = checked_multiply(target.count, target.type->size());
    if (bytes == 0 || window.region().storage() == rma::Storage::attached)
        return place;
    const rma::Region::Part& part = window.region().part(target.rank);
    const Count low = target.type->true_lower_bound();
    const datatype::Range reach = target.type->is_contiguous(target.count)
                                      ? datatype::Range{low, checked_add(low, bytes)}
                                      : target.type->reach(target.count);
    Count end = 0;
    if (target.displacement < 0 || __builtin_mul_overflow(target.displacement, part.unit, &place.offset) ||
        __builtin_add_overflow(place.offset, reach.high, &end) || end > part.size || reach.low < -place.offset)
        [[unlikely]]
        reject_range(part, target);
    return place;
}

[[gnu::always_inline]] inline void require_match(const Buffer& local, const Target& target, const char* name) {
    if (local.type != target.type || target.type->signature().mixture) [[unlikely]]
        require_same_element(*local.type, *target.type, name);
}

/// False unless the target is sound, and one run of bytes.
[[gnu::always_inline]] inline bool locate_run(Window& window, const Target& target, rma::Run& run) {
    window.epochs().admit(target.rank);
    const datatype::Datatype& type = *target.type;
    const rma::Region::Part& part = window.region().part(target.rank);
    run.rank = target.rank;
    return type.is_contiguous(target.count) && type.true_lower_bound() == 0 &&
           !__builtin_mul_overflow(target.count, type.size(), &run.bytes) && run.bytes > 0 &&
           !__builtin_mul_overflow(target.displacement, part.unit, &run.offset) && run.offset >= 0 &&
           run.bytes <= part.size - run.offset && window.region().storage() != rma::Storage::attached &&
           !window.region().is_own_part_on_gpu(target.rank);
}
} // namespace detail

// The quick ways, for buffers that have the target's count and type. False if the general way must be taken.

[[gnu::always_inline]] inline bool try_put_at_once(Window& window, const void* origin, const Target& target) {
    rma::Run run{};
    if (!detail::locate_run(window, target, run)) [[unlikely]]
        return false;
    window.region().put(origin, run);
    return true;
}

[[gnu::always_inline]] inline bool try_get_at_once(Window& window, void* origin, const Target& target) {
    rma::Run run{};
    if (!detail::locate_run(window, target, run)) [[unlikely]]
        return false;
    window.region().get(origin, run);
    return true;
}

/// The target is one element of a predefined type.
[[gnu::always_inline]] inline bool try_fetch_and_op_at_once(Window& window, const void* origin, void* result,
                                                            const Target& target, Operation operation) {
    rma::Run run{};
    return detail::locate_run(window, target, run) &&
           window.region().try_fetch_and_update(operation, *target.type, origin, result, run);
}

// The general ways.

[[gnu::always_inline]] inline void put(Window& window, const Buffer& origin, const Target& target,
                                       Completion* completion) {
    const rma::Place place = detail::locate(window, target);
    detail::require_room(origin.bytes(), place.bytes(), "target");
    if (origin.bytes() > 0)
        window.region().put(origin, place, completion);
}

[[gnu::always_inline]] inline void get(Window& window, const Buffer& origin, const Target& target,
                                       Completion* completion) {
    const rma::Place place = detail::locate(window, target);
    detail::require_room(place.bytes(), origin.bytes(), "origin buffer");
    if (place.bytes() > 0)
        window.region().get(origin, place, completion);
}

[[gnu::always_inline]] inline void accumulate(Window& window, const Buffer& origin, const Target& target,
                                              Operation operation, Completion* completion) {
    if (operation == Operation::no_op) [[unlikely]]
        fail(ErrorClass::op, "MPI_NO_OP is only for the calls that fetch");
    const rma::Place place = detail::locate(window, target);
    detail::require_room(origin.bytes(), place.bytes(), "target");
    if (origin.bytes() == 0)
        return;
    detail::require_match(origin, target, "origin");
    window.region().update({{operation, *place.type}, origin.bytes(), origin, {}}, place, completion);
}

/// `origin` is empty for MPI_NO_OP.
[[gnu::always_inline]] inline void get_accumulate(Window& window, const Buffer& origin, const Buffer& result,
                                                  const Target& target, Operation operation, Completion* completion) {
    const rma::Place place = detail::locate(window, target);
    detail::require_room(origin.bytes(), place.bytes(), "target");
    detail::require_room(place.bytes(), result.bytes(), "result buffer");
    if (place.bytes() == 0)
        return;
    detail::require_match(result, target, "result");
    if (origin.bytes() > 0)
        detail::require_match(origin, target, "origin");
    const rma::Update update{{operation, *place.type}, place.bytes(), origin, result};
    if (operation != Operation::no_op && origin.bytes() < place.bytes()) [[unlikely]]
        return detail::fetch_more_than_updated(window, update, place, completion);
    window.region().update(update, place, completion);
}

/// The same for one element of a predefined type, which both buffers have too.
[[gnu::always_inline]] inline void fetch_and_op(Window& window, const Buffer& origin, const Buffer& result,
                                                const Target& target, Operation operation) {
    const rma::Place place = detail::locate(window, target);
    window.region().update({{operation, *place.type}, place.bytes(), origin, result}, place);
}

/// All three buffers hold one element of the target's type.
void compare_and_swap(Window& window, const Buffer& origin, const Buffer& expected, const Buffer& result,
                      const Target& target);

/// The request of one operation, which is given completion() before anything waits on it.
class WindowRequest final : public Request {
public:
    explicit WindowRequest(Window& window) : Request(completion_, &window, Persistence::once, window.channel()) {}

    Completion& completion() { return completion_; }
    void report(Status& status) override;

private:
    void launch() override {}

    Completion completion_;
};

} // namespace tutti::mpi
