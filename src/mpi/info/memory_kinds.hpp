#pragma once

#include "mpi/session.hpp"

// The kinds of memory that buffers may lie in (MPI 5.0, section 11.4.3). Tutti takes the host's, CUDA's and ROCm's.
namespace tutti::mpi {

inline constexpr std::string_view memory_kinds_key = "mpi_memory_alloc_kinds";
inline constexpr std::string_view asserted_memory_kinds_key = "mpi_assert_memory_alloc_kinds";

/// The supported kinds among the `requested`, followed by those that are always there.
std::string granted_memory_kinds(std::string_view requested);
/// What a session has been granted or, for null, the world model.
std::string memory_kinds_of(const Session* session);
/// Copies the program's assertion about its buffers, unless that names a kind which is not supported.
void accept_asserted_memory_kinds(const Hints& given, Hints& kept);

} // namespace tutti::mpi
