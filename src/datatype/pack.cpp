// The inner loops of packing and unpacking, one for each class of run length.
#include "base/copy_bytes.hpp"
#include "datatype/buffer.hpp"
#include "datatype/gpu/pipeline.hpp"

#include <cstring>
#include <type_traits>

namespace tutti::datatype {
namespace {

/// The direction is told by which side is constant.
template <typename Copy>
[[gnu::always_inline]] inline void transfer(std::byte* packed, const std::byte* memory, Count length, Copy copy) {
    copy(packed, memory, length);
}

template <typename Copy>
[[gnu::always_inline]] inline void transfer(const std::byte* packed, std::byte* memory, Count length, Copy copy) {
    copy(memory, packed, length);
}

template <Count Length>
struct CopyExactly {
    void operator()(std::byte* to, const std::byte* from, Count) const { std::memcpy(to, from, Length); }
};

/// Copies from Least to twice as many bytes, by two moves that may overlap.
template <Count Least>
struct CopyBothEnds {
    void operator()(std::byte* to, const std::byte* from, Count length) const {
        std::memcpy(to, from, Least);
        std::memcpy(to + length - Least, from + length - Least, Least);
    }
};

struct CopyLong {
    void operator()(std::byte* to, const std::byte* from, Count length) const { move_bytes(to, from, length); }
};

/// Calls `use` with the way to copy runs of a length. Up to 64 bytes, a call to memcpy costs more than its moves.
template <typename Use>
[[gnu::always_inline]] inline void with_copy_for_class(Count length, Use use) {
    if (length > 16) {
        if (length > 64)
            return use(CopyLong{});
        return length > 32 ? use(CopyBothEnds<32>{}) : use(CopyBothEnds<16>{});
    }
    if (length >= 4)
        return length >= 8 ? use(CopyBothEnds<8>{}) : use(CopyBothEnds<4>{});
    return length >= 2 ? use(CopyBothEnds<2>{}) : use(CopyExactly<1>{});
}

struct CopyAny {
    [[gnu::always_inline]] void operator()(std::byte* to, const std::byte* from, Count length) const {
        with_copy_for_class(length, [&](auto copy) { copy(to, from, length); });
    }
};

template <typename Packed, typename Memory, typename Copy>
void copy_strided(Packed* packed, Memory* memory, Count count, Count stride, Count length, Copy copy) {
    for (; count > 0; --count, packed += length, memory = displace(memory, stride))
        transfer(packed, memory, length, copy);
}

/// Moves words eight at a time, all loads before any store. The packed side then takes a few vector moves, which
/// matters most when it is another core's memory, where each store waits in the queue for its line.
template <typename Word, typename Packed, typename Memory>
void copy_words(Packed* packed, Memory* memory, Count count, Count stride) {
    constexpr Count group = 8;
    constexpr Count length = sizeof(Word);
    for (; count >= group; count -= group, packed += group * length, memory = displace(memory, group * stride)) {
        Word words[group];
        const auto load = [&](Count index, const std::byte* from) { std::memcpy(&words[index], from, length); };
        const auto store = [&](Count index, std::byte* to) { std::memcpy(to, &words[index], length); };
#pragma GCC unroll 8
        for (Count index = 0; index < group; ++index)
            load(index, std::is_const_v<Memory> ? memory + index * stride : packed + index * length);
#pragma GCC unroll 8
        for (Count index = 0; index < group; ++index) {
            if constexpr (std::is_const_v<Memory>)
                store(index, packed + index * length);
            else
                store(index, memory + index * stride);
        }
    }
    copy_strided(packed, memory, count, stride, length, CopyExactly<length>{});
}

template <typename Packed, typename Memory>
void copy_single_runs(Packed* packed, Memory* memory, const Batch& batch) {
    switch (batch.size) {
    case 1:
        return copy_words<std::uint8_t>(packed, memory, batch.count, batch.stride);
    case 2:
        return copy_words<std::uint16_t>(packed, memory, batch.count, batch.stride);
    case 4:
        return copy_words<std::uint32_t>(packed, memory, batch.count, batch.stride);
    case 8:
        return copy_words<std::uint64_t>(packed, memory, batch.count, batch.stride);
    case 16:
        return copy_words<Uint128>(packed, memory, batch.count, batch.stride);
    default:
        with_copy_for_class(
            batch.size, [&](auto copy) { copy_strided(packed, memory, batch.count, batch.stride, batch.size, copy); });
    }
}

template <typename Packed, typename Memory, typename Copy>
void copy_listed(Packed* packed, Memory* memory, Batch batch, Copy copy) {
    for (; batch.count > 0; --batch.count, memory = displace(memory, batch.stride)) {
        for (const Run run : batch.runs) {
            Memory* const place = displace(memory, run.displacement);
            transfer(packed, place, run.length, copy);
            packed += run.length;
        }
    }
}

template <typename Packed, typename Memory>
void copy_next(Cursor& cursor, Memory* base, std::span<Packed> packed) {
    while (!packed.empty()) {
        const Batch batch = cursor.next(static_cast<Count>(packed.size()));
        Memory* const memory = displace(base, batch.displacement);
        if (batch.runs.empty())
            copy_single_runs(packed.data(), memory, batch);
        else if (batch.common_length == 4)
            copy_listed(packed.data(), memory, batch, CopyExactly<4>{});
        else if (batch.common_length == 8)
            copy_listed(packed.data(), memory, batch, CopyExactly<8>{});
        else
            copy_listed(packed.data(), memory, batch, CopyAny{});
        packed = packed.subspan(batch.bytes());
    }
}

} // namespace

void Cursor::pack(const std::byte* base, std::span<std::byte> packed) {
    if (!type_.is_on_gpu() || !try_pack_from_gpu(*this, base, packed))
        copy_next(*this, base, packed);
}

void Cursor::unpack(std::byte* base, std::span<const std::byte> packed) {
    if (!type_.is_on_gpu() || !try_unpack_to_gpu(*this, base, packed))
        copy_next(*this, base, packed);
}

} // namespace tutti::datatype
