#pragma once

#include "mpi/io/file_group.hpp"
#include "mpi/io/independent.hpp"

namespace tutti::mpi::io {

/// One member's part in a collective read or write.
struct Share {
    Direction direction;
    FileRange region;
    Buffer memory;
    /// The outcome.
    Count moved = 0;
    Trouble trouble;
};

/// Moves every member's share, within a turn: through aggregators if that pays, and otherwise each its own.
engine::Task transfer_together(FileGroup& group, const Target& target, Share& share);

} // namespace tutti::mpi::io
