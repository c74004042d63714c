#pragma once

#include "mpi/predefined.hpp"

namespace tutti::runtime {
struct Site;
}

// `mpiexec --check`: see docs/checking.md.
namespace tutti::mpi::check {

bool is_on();

/// One call of the program's.
struct Origin {
    const char* call = "MPI";
    const void* site = nullptr;

    static Origin here();
    /// Kept once it is found, which takes a search of the loader's lists.
    const runtime::Site& place() const;
};

/// The kinds, requests and messages aside, whose handles must not outlast MPI. Others may be freed after it.
constexpr bool must_be_freed(Kind kind) {
    return kind == Kind::comm || kind == Kind::datatype || kind == Kind::file || kind == Kind::group ||
           kind == Kind::op || kind == Kind::win;
}

/// Remembers that the present call made a handle, if checking is on.
void note_origin(Kind kind, Index index);
/// Null if none was noted.
const Origin* origin_of(Kind kind, Index index);

} // namespace tutti::mpi::check
