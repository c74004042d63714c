#pragma once

#include "base/ref.hpp"

namespace tutti::datatype {

/// Drops a reference from a destructor without recursing: a program may nest types deeper than its stack would allow.
void release_flat(Ref<const RefCounted> reference) noexcept;

/// Empties `reference` by release_flat.
template <typename T>
void reset_flat(Ref<T>& reference) noexcept {
    Ref<const RefCounted> last = reference;
    reference = nullptr;
    release_flat(std::move(last));
}

} // namespace tutti::datatype
