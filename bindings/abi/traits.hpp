#pragma once

#include "base/numbers.hpp"
#include "generated/mpi.h"
#include "mpi/predefined.hpp"

#include <array>

namespace tutti::abi {

/// An index that no pool holds.
inline constexpr Index invalid_index = ~0U;
inline constexpr Index reserved_indices = Pool<void>::reserved;

/// A row of tables/handles.txt.
struct Predefined {
    Index index;
    MPI_Fint fortran;
    /// The handle itself, where that is an address.
    const char* object = nullptr;
};

/// Has the type `Handle` and the array `predefined`.
template <mpi::Kind K>
struct Traits;

template <mpi::Kind K>
using Handle = typename Traits<K>::Handle;

} // namespace tutti::abi

#include "generated/tables.hpp"

namespace tutti::abi {

template <mpi::Kind K>
constexpr Index highest_predefined() {
    Index highest = 0;
    for (const Predefined& each : Traits<K>::predefined)
        highest = each.index > highest ? each.index : highest;
    return highest;
}

/// One column of the predefined handles, by their index.
template <mpi::Kind K, auto Column>
inline constexpr auto by_index = [] {
    static_assert(highest_predefined<K>() + 1 == std::size(Traits<K>::predefined),
                  "every index in predefined.hpp needs a row in tables/handles.txt");
    std::array<std::remove_reference_t<decltype(Predefined{}.*Column)>, std::size(Traits<K>::predefined)> column{};
    for (const Predefined& each : Traits<K>::predefined)
        column[each.index] = each.*Column;
    return column;
}();

template <mpi::Kind K>
inline constexpr const auto& fortran_integers = by_index<K, &Predefined::fortran>;

/// Spreads the Fortran integers of one kind's predefined handles over a byte, in every ABI.
constexpr std::uint8_t slot_of(MPI_Fint integer) {
    return static_cast<std::uint8_t>(integer ^ integer >> 24);
}

/// The index of the predefined object that has this integer in Fortran, or invalid_index.
template <mpi::Kind K>
[[gnu::always_inline]] inline Index find_predefined(MPI_Fint integer) {
    static constexpr auto slots = [] {
        std::array<std::uint8_t, 256> indices{};
        for (Index index = 1; index < fortran_integers<K>.size(); ++index) {
            if (indices[slot_of(fortran_integers<K>[index])] != 0)
                throw "two predefined handles share a slot";
            indices[slot_of(fortran_integers<K>[index])] = static_cast<std::uint8_t>(index);
        }
        return indices;
    }();
    const Index index = slots[slot_of(integer)];
    if (fortran_integers<K>[index] == integer) [[likely]]
        return index;
    return integer == fortran_integers<K>[mpi::null_index] ? mpi::null_index : invalid_index;
}

} // namespace tutti::abi
