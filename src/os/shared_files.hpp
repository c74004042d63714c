#pragma once

#include <string>

// Tutti's own shared memory has no name. These are for a library that insists on a file in /dev/shm.
namespace tutti::os {

/// The name for this process's one such file. The file goes when the process exits or, if it is killed, at the next
/// call of either function.
std::string claim_shared_file();
/// Removes the files of processes that have ended.
void remove_orphaned_shared_files();

} // namespace tutti::os
