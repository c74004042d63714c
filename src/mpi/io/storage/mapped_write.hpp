#pragma once

#include "mpi/io/file_range.hpp"
#include "mpi/io/storage/storage.hpp"

namespace tutti::mpi::io {

/// Writes the ascending runs of a region through a mapping of a local file, and touches no byte between them. `data` is
/// their packed form. False if not all were written; plain writes will then succeed, or tell why not.
bool write_mapped(Storage& storage, const FileRange& region, std::byte* data);

} // namespace tutti::mpi::io
