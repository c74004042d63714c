#pragma once

#include "abi/traits.hpp"

#include <algorithm>
#include <type_traits>

// The handles of an ABI in which C and Fortran use the same number. An object that is not predefined has its kind
// above the 26 bits of its index.
namespace tutti::abi {

/// MPICH's predefined handles never have both top bits set, and the standard's are below 4096.
template <mpi::Kind K>
inline constexpr std::uint32_t handle_tag = (std::is_integral_v<MPI_Comm> ? 0xc0000000 : 0) |
                                            (static_cast<std::uint32_t>(K) + 1) * Pool<void>::capacity;

template <mpi::Kind K>
MPI_Fint to_fortran(Index index) {
    return index < fortran_integers<K>.size() ? fortran_integers<K>[index]
                                              : static_cast<MPI_Fint>(handle_tag<K> | index);
}

template <mpi::Kind K>
[[gnu::always_inline]] inline Index from_fortran(MPI_Fint integer) {
    const Index index = static_cast<std::uint32_t>(integer) - handle_tag<K>;
    return index - 1 < Pool<void>::capacity - 1 ? index : find_predefined<K>(integer);
}

/// The standard's predefined handles are small numbers, so one load gives the index.
template <mpi::Kind K>
inline constexpr auto small_handles = [] {
    std::array<Index, std::ranges::max(fortran_integers<K>) + 1> indices{};
    indices.fill(invalid_index);
    for (const Predefined& each : Traits<K>::predefined)
        indices[each.fortran] = each.index;
    return indices;
}();

template <mpi::Kind K>
[[gnu::always_inline]] inline Index index_of(Handle<K> handle) {
    if constexpr (std::is_pointer_v<Handle<K>>) {
        const auto bits = reinterpret_cast<std::uintptr_t>(handle);
        constexpr bool is_mostly_predefined = K == mpi::Kind::comm || K == mpi::Kind::datatype || K == mpi::Kind::op;
        if (__builtin_expect(bits < small_handles<K>.size(), is_mostly_predefined))
            return small_handles<K>[bits];
        // A pointer holds the Fortran integer with its sign, which MPICH's files have set.
        const std::size_t index = bits - std::intptr_t{static_cast<MPI_Fint>(handle_tag<K>)};
        return index - 1 < Pool<void>::capacity - 1 ? static_cast<Index>(index) : invalid_index;
    } else {
        return from_fortran<K>(handle);
    }
}

template <mpi::Kind K>
Handle<K> handle_of(Index index) {
    if constexpr (std::is_pointer_v<Handle<K>>)
        return reinterpret_cast<Handle<K>>(std::intptr_t{to_fortran<K>(index)}); // NOLINT(performance-no-int-to-ptr)
    else
        return to_fortran<K>(index);
}

} // namespace tutti::abi
