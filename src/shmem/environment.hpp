#pragma once

#include "base/numbers.hpp"

// The standard's environment variables. Each also has an older name, with SMA_ for SHMEM_.
namespace tutti::shmem {

/// SHMEM_SYMMETRIC_SIZE in bytes, or its default. Throws if it is malformed.
Count symmetric_size();

/// Prints what SHMEM_VERSION, SHMEM_INFO and SHMEM_DEBUG ask for.
void print_greeting();

} // namespace tutti::shmem
