#pragma once

#include <functional>

// The soft limit on open files is usually 1,024, for the sake of select(), which takes no higher number. So it is left
// alone until Tutti needs more, and Tutti's many descriptors then keep out of the numbers that the program needs.
namespace tutti::os {

/// Makes a system call that returns a new descriptor, and returns the same, or a higher number for it. It fails with
/// EMFILE only at the hard limit.
int open_past_soft_limit(const std::function<int()>& call);

} // namespace tutti::os
