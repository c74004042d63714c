#pragma once

#include "datatype/datatype.hpp"

#include <string>
#include <tuple>

namespace tutti::mpi::check {

/// A type signature as stretches of basic elements, which repeat for as long as a message lasts.
struct Pattern {
    struct Stretch {
        datatype::Element element{};
        Count count = 0;

        auto operator<=>(const Stretch&) const = default;
        static auto wire(auto& self) { return std::tie(self.element, self.count); }
    };

    std::vector<Stretch> stretches;
    /// Anything may follow the stretches: MPI_PACKED comes next, or the type is too intricate to go on.
    bool is_open = true;

    static Pattern of(const datatype::Datatype& type);
    /// Throws unless `of` could have made it.
    void validate() const;

    auto operator<=>(const Pattern&) const = default;
    static auto wire(auto& self) { return std::tie(self.stretches, self.is_open); }
};

/// The first place at which two signatures disagree.
struct Difference {
    Count offset = 0;
    datatype::Element sent{};
    datatype::Element expected{};
};

/// Compares the first `bytes` of both (MPI 5.0, section 3.3.1).
std::optional<Difference> compare(const Pattern& sent, const Pattern& expected, Count bytes);

/// Reads as "8-byte reals". Predefined types that are stored alike are not told apart.
std::string plural_of(datatype::Element element);

/// The layout of MPI_PACKED while checking: a byte that can be told from MPI_BYTE within any derived type.
const datatype::Datatype& packed_type();

} // namespace tutti::mpi::check
