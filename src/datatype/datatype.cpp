#include "datatype/datatype.hpp"

#include <utility>

namespace tutti::datatype {
namespace {

const Datatype* make_short_int_type() {
    LayoutBuilder layout;
    layout.append({0, 1, 0, sizeof(short)});
    layout.append({alignof(int), 1, 0, sizeof(int)});
    const Bounds bounds{{0, alignof(int) + sizeof(int)}, {}, {}, alignof(int)};
    const auto* type = new Datatype(std::move(layout).finish(), {1, Element::short_int}, bounds);
    type->retain();
    return type;
}

} // namespace

constinit Immortal<detail::GaplessTypes> detail::gapless_types{std::make_index_sequence<element_count - 1>()};

const Datatype& detail::short_int_type() {
    static const Datatype* const type = make_short_int_type();
    return *type;
}

Datatype::Datatype(Layout layout, Signature signature, const Bounds& bounds)
    : size_(signature.total().bytes), true_lower_bound_(bounds.true_lower_bound()), true_extent_(bounds.true_extent()),
      lower_bound_(bounds.lower_bound()), extent_(bounds.extent()), signature_(std::move(signature)),
      layout_(std::move(layout)), tiling_(tile(layout_.loop, extent_)), bounds_(bounds) {
    if (size_ == 0)
        contiguous_up_to_ = unbounded;
    else if (layout_.loop.is_run())
        contiguous_up_to_ = extent_ == size_ ? unbounded : 1;
}

Range Datatype::reach(Count count) const {
    const Range range = bounds_.data.repeated(0, count, extent_);
    return range.empty() ? Range{0, 0} : range;
}

} // namespace tutti::datatype
