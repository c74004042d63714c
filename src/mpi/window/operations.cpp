#include "mpi/window/operations.hpp"

namespace tutti::mpi {

using datatype::Category;

void detail::reject_range(const rma::Region::Part& part, const Target& target) {
    if (target.displacement < 0)
        fail(ErrorClass::disp, "target_disp is {}, but must not be negative", target.displacement);
    const datatype::Range reach = target.type->reach(target.count);
    fail(ErrorClass::rma_range,
         "bytes {} to {} from displacement {} (in units of {}) lie outside rank {}'s window of {} bytes", reach.low,
         reach.high - 1, target.displacement, part.unit, target.rank, part.size);
}

void detail::require_same_element(const datatype::Datatype& local, const datatype::Datatype& target, const char* name) {
    if (!local.element() || !target.element())
        fail(ErrorClass::type, "the {} datatype mixes predefined types", target.element() ? name : "target");
    // MPI_LONG and MPI_INT64_T, for one, differ only in name here.
    const datatype::ElementInfo& one = info(*local.element());
    const datatype::ElementInfo& other = info(*target.element());
    if (one.category != other.category || one.size != other.size || one.first != other.first)
        fail(ErrorClass::type, "the {} and target datatypes are made of different predefined types", name);
}

/// Fetches everything, and then the updated part once more, together with its update.
void detail::fetch_more_than_updated(Window& window, rma::Update update, const rma::Place& place,
                                     Completion* completion) {
    update.bytes = update.operand.bytes();
    const rma::Update fetch{{Operation::no_op, *place.type}, place.bytes(), {}, update.result};
    window.region().update(fetch, place, update.bytes > 0 ? nullptr : completion);
    if (update.bytes > 0)
        window.region().update(update, place, completion);
}

void compare_and_swap(Window& window, const Buffer& origin, const Buffer& expected, const Buffer& result,
                      const Target& target) {
    const Category category = info(target.type->signature().element).category;
    if (category == Category::real || category == Category::complex || category == Category::pair)
        fail(ErrorClass::type, "only integers, logical values and bytes can be compared and swapped");
    const rma::Place place = detail::locate(window, target);
    // It may lie on a GPU.
    std::array<std::byte, sizeof(datatype::Uint128)> compared;
    datatype::copy(expected, datatype::raw_bytes(compared.data(), sizeof compared));
    window.region().update({{Operation::replace, *place.type}, place.bytes(), origin, result, compared.data()}, place);
}

void WindowRequest::report(Status& /*status*/) {
    rma::Region& region = static_cast<Window&>(*error_sink()).region();
    if (!completion_.refused)
        return region.count_flush();
    region.require_unbroken();
    fail(ErrorClass::rma_range, "the operation named memory that its target had not attached to the window");
}

} // namespace tutti::mpi
