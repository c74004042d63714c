#include "datatype/buffer.hpp"

#include "base/copy_bytes.hpp"
#include "datatype/gpu/pipeline.hpp"
#include "datatype/stage.hpp"

#include <algorithm>
#include <array>

namespace tutti::datatype {

void pack(const Datatype& type, const std::byte* base, Count offset, std::span<std::byte> packed) {
    if (packed.empty())
        return;
    if (type.is_contiguous(unbounded))
        move_bytes(packed.data(), displace(base, type.true_lower_bound() + offset), packed.size());
    else
        Cursor(type, offset).pack(base, packed);
}

void pack_for_other_core(const Datatype& type, const std::byte* base, Count offset, std::span<std::byte> packed) {
    // Below this, memcpy stores line by line too.
    constexpr std::size_t shortest_staged = 4 * kib;
    if (packed.size() < shortest_staged || type.is_on_gpu())
        return pack(type, base, offset, packed);
    alignas(cache_line) std::array<std::byte, 16 * kib> stage;
    for (Cursor source(type, offset); !packed.empty();) {
        const std::span piece(stage.data(), std::min(packed.size(), stage.size()));
        source.pack(base, piece);
        copy_bytes(packed.data(), piece.data(), piece.size());
        packed = packed.subspan(piece.size());
    }
}

void unpack(const Datatype& type, std::byte* base, Count offset, std::span<const std::byte> packed) {
    if (packed.empty())
        return;
    if (type.is_contiguous(unbounded))
        move_bytes(displace(base, type.true_lower_bound() + offset), packed.data(), packed.size());
    else
        Cursor(type, offset).unpack(base, packed);
}

namespace {

/// Goes by way of a stage, so each side keeps its tight loops.
[[gnu::noinline]] void copy_scattered(const Buffer& from, const Buffer& to) {
    if (from.type->is_on_gpu() && to.type->is_on_gpu() && try_copy_between_gpus(from, to))
        return;
    Stage stage(from.type->is_on_gpu() ? *from.type : *to.type, from.bytes());
    Cursor source(*from.type, 0);
    Cursor target(*to.type, 0);
    for (Count left = from.bytes(); left > 0; left -= stage.size()) {
        const std::span piece(stage.data(), std::min(left, stage.size()));
        source.pack(from.base, piece);
        target.unpack(to.base, piece);
    }
}

} // namespace

void copy(const Buffer& from, const Buffer& to) {
    const Count bytes = from.bytes();
    if (bytes > to.bytes()) [[unlikely]]
        fail(ErrorClass::truncate, "{} bytes do not fit in a buffer of {}", bytes, to.bytes());
    if (bytes == 0 || (from.base == to.base && from.type == to.type))
        return;
    if (from.is_contiguous() && to.is_contiguous())
        move_bytes(to.data(), from.data(), bytes);
    else if (from.is_contiguous())
        unpack(*to.type, to.base, 0, std::span(from.data(), bytes));
    else if (to.is_contiguous())
        pack(*from.type, from.base, 0, std::span(to.data(), bytes));
    else
        copy_scattered(from, to);
}

const Datatype& detail::type_for_gpu_or_host(const Datatype& type, const void* base) {
    const auto allocation = type.size() > 0 ? find_gpu_memory(type, displace(base, 0)) : std::nullopt;
    if (!allocation)
        return type;
    // Only now can the call report a full device or a crashed kernel, with nothing half done.
    memory::gpu::Staging(allocation->device).finish();
    return type.on_gpu();
}

Scratch::Scratch(Count count, const Datatype& type) {
    // A user's function may assign whole structs, so the padding round the data is there too, within reason.
    const auto margin = [](Count padding) { return std::clamp<Count>(padding, 0, 4 * kib); };
    const Range reach = type.reach(count);
    const Count upper_bound = type.lower_bound() + type.extent();
    const Count high = checked_add(reach.high, margin(upper_bound - type.true_lower_bound() - type.true_extent()));
    const Count low = (reach.low - margin(type.true_lower_bound() - type.lower_bound())) &
                      -static_cast<Count>(alignof(std::max_align_t));
    memory_ = std::make_unique_for_overwrite<std::byte[]>(checked_subtract(high, low));
    buffer_ = {displace(memory_.get(), -low), count, &type};
}

} // namespace tutti::datatype
