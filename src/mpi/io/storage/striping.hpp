#pragma once

#include "base/numbers.hpp"

namespace tutti::mpi::io {

/// How a file is dealt out to servers. 0 stands for the file system's default, or for unknown.
struct Striping {
    static constexpr Count all_servers = -1;

    explicit operator bool() const { return unit != 0 || factor != 0; }

    /// The bytes of a stripe, and the number of servers.
    Count unit = 0;
    Count factor = 0;
};

/// The flags for open(2) that let set_striping() follow. They mean nothing to other file systems than Lustre.
int flags_to_delay_striping();
/// Takes effect only on a new file on Lustre. What that refuses gives way to the default.
void set_striping(int descriptor, const Striping& wanted);
/// Known for Lustre and, as its block size, for GPFS.
Striping striping_of(int descriptor);

} // namespace tutti::mpi::io
