#pragma once

#include "base/immortal.hpp"
#include "base/numbers.hpp"
#include "base/ref.hpp"
#include "datatype/bounds.hpp"
#include "datatype/layout.hpp"
#include "datatype/signature.hpp"

#include <cstddef>
#include <optional>
#include <utility>

namespace tutti::datatype {

/// An immutable description of where data lies in memory. Names, attributes and handles belong to mpi::Type.
/// constructors.hpp makes derived ones.
class Datatype final : public RefCounted {
public:
    Datatype(Layout layout, Signature signature, const Bounds& bounds);

    /// The type of an element whose data is one run. It is never destroyed.
    constexpr explicit Datatype(Element element)
        : RefCounted(Permanent{}), size_(info(element).size), true_extent_(size_),
          extent_(round_up(size_, info(element).alignment)), signature_{1, element}, layout_{{0, 1, 0, size_}},
          tiling_{{0, unbounded, extent_, size_}}, bounds_{{0, size_}, {}, {}, info(element).alignment} {
        contiguous_up_to_ = extent_ == size_ ? unbounded : 1;
    }

    ~Datatype() override;

    /// The same type, for memory that may be a GPU's. It never counts as contiguous, so all its data passes through a
    /// Cursor, which asks the driver.
    const Datatype& on_gpu() const;
    bool is_on_gpu() const { return is_on_gpu_; }

    /// The bytes of data in one element.
    Count size() const { return size_; }
    Count lower_bound() const { return lower_bound_; }
    Count extent() const { return extent_; }
    Count true_lower_bound() const { return true_lower_bound_; }
    Count true_extent() const { return true_extent_; }
    /// The displacements of the lowest byte of `count` elements' data and past the highest; {0, 0} if they have none.
    Range reach(Count count) const;

    /// Whether `count` elements are one ascending run of bytes, which starts at the true lower bound.
    bool is_one_run(Count count) const { return count <= one_run_up_to(); }
    /// Whether the CPU may copy them as that run.
    bool is_contiguous(Count count) const { return count <= contiguous_up_to_; }

    /// The predefined element that all the data is made of; nothing if there are several, or there is no data.
    std::optional<Element> element() const {
        return size_ == 0 || signature_.mixture ? std::nullopt : std::optional(signature_.element);
    }

    const Signature& signature() const { return signature_; }
    const Bounds& bounds() const { return bounds_; }
    /// Where one element's data lies.
    const Layout& layout() const { return layout_; }
    /// Where the data of any number of elements lies.
    const Layout& tiling() const { return tiling_; }

private:
    Count one_run_up_to() const;

    Count size_ = 0;
    Count contiguous_up_to_ = 0;
    Count true_lower_bound_ = 0;
    Count true_extent_ = 0;
    Count lower_bound_ = 0;
    Count extent_ = 0;
    Signature signature_;
    Layout layout_;
    Layout tiling_;
    Bounds bounds_;
    bool is_on_gpu_ = false;
    /// Made on first use. This holds a reference to it.
    mutable std::atomic<const Datatype*> on_gpu_ = nullptr;
};

namespace detail {
/// The last element, short_int, has a hole, so it cannot be made at compile time.
struct GaplessTypes {
    template <std::size_t... Elements>
    constexpr explicit GaplessTypes(std::index_sequence<Elements...>)
        : of{Datatype(static_cast<Element>(Elements))...} {}

    Datatype of[element_count - 1];
};
extern constinit Immortal<GaplessTypes> gapless_types;
const Datatype& short_int_type();
} // namespace detail

/// The predefined type that holds one element.
inline const Datatype& type_of(Element element) {
    if (element == Element::short_int) [[unlikely]]
        return detail::short_int_type();
    return detail::gapless_types->of[static_cast<std::size_t>(element)];
}

/// The type of raw bytes.
inline const Datatype& byte_type() {
    return type_of(Element::byte);
}

} // namespace tutti::datatype
