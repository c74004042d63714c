#pragma once

#include "generated/sentinels.hpp"

// MPI_IN_PLACE and its like lie in common blocks. The loader makes one block of those that it sees under one name, but
// a library that is opened with RTLD_LOCAL keeps its own, and so does code whose compiler spells the name otherwise.
// So a special variable is known by the symbol that an address has in the object that holds it.
namespace tutti::fortran {

using abi::sentinel::Sentinel;

Sentinel sentinel_at(const void* address);

} // namespace tutti::fortran
