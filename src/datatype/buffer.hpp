#pragma once

#include "datatype/datatype.hpp"
#include "os/loaded_libraries.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace tutti::datatype {

/// Address arithmetic that is also defined for MPI_BOTTOM, the null base of absolute addresses.
inline std::byte* displace(const void* base, Count bytes) {
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(base) + bytes);
}

/// A view of `count` elements in a program's memory. It owns neither the memory nor the type.
struct Buffer {
    std::byte* base = nullptr;
    Count count = 0;
    const Datatype* type = &byte_type();

    Count bytes() const { return count * type->size(); }
    bool is_contiguous() const { return type->is_contiguous(count); }
    /// The first byte of a contiguous buffer's data.
    std::byte* data() const { return displace(base, type->true_lower_bound()); }
    Buffer slice(Count first, Count elements) const { return {displace(base, first * type->extent()), elements, type}; }
};

namespace detail {
const Datatype& type_for_gpu_or_host(const Datatype& type, const void* base);
}

/// A buffer that a program has given, with Datatype::on_gpu() if it lies there. Throws if that GPU cannot be used.
[[gnu::always_inline]] inline Buffer classified(const void* base, Count count, const Datatype& type) {
    if (os::may_have_new_libraries() && count > 0) [[unlikely]]
        return {displace(base, 0), count, &detail::type_for_gpu_or_host(type, base)};
    return {displace(base, 0), count, &type};
}

inline Buffer raw_bytes(const void* data, Count bytes) {
    return {displace(data, 0), bytes, &byte_type()};
}

/// Copies part of the packed form of the elements at `base`, from byte `offset` of that form, into `packed`.
void pack(const Datatype& type, const std::byte* base, Count offset, std::span<std::byte> packed);
/// The same, by way of the stack. Only a long copy can overwrite lines that another core holds without fetching them.
void pack_for_other_core(const Datatype& type, const std::byte* base, Count offset, std::span<std::byte> packed);
/// The reverse of pack.
void unpack(const Datatype& type, std::byte* base, Count offset, std::span<const std::byte> packed);
/// Copies all of `from` into `to`, which may have another layout. Throws ErrorClass::truncate if it is smaller.
void copy(const Buffer& from, const Buffer& to);

/// Uninitialised memory laid out for `count` elements of a type, whatever its bounds.
class Scratch {
public:
    Scratch(Count count, const Datatype& type);
    const Buffer& buffer() const { return buffer_; }

private:
    std::unique_ptr<std::byte[]> memory_;
    Buffer buffer_;
};

} // namespace tutti::datatype
