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
    contiguous_up_to_ = one_run_up_to();
}

Datatype::~Datatype() {
    if (const Datatype* twin = on_gpu_)
        twin->release();
}

Count Datatype::one_run_up_to() const {
    if (size_ > 0 && !layout_.loop.is_run())
        return 0;
    return size_ == 0 || extent_ == size_ ? unbounded : 1;
}

const Datatype& Datatype::on_gpu() const {
    if (is_on_gpu_ || size_ == 0)
        return *this;
    if (const Datatype* none = nullptr; !on_gpu_) {
        const auto twin = make_ref<Datatype>(layout_, signature_, bounds_);
        twin->is_on_gpu_ = true;
        twin->contiguous_up_to_ = 0;
        if (on_gpu_.compare_exchange_strong(none, twin.get()))
            twin->retain();
    }
    return *on_gpu_;
}

Range Datatype::reach(Count count) const {
    const Range range = bounds_.data.repeated(0, count, extent_);
    return range.empty() ? Range{0, 0} : range;
}

} // namespace tutti::datatype
