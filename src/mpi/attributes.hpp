#pragma once

#include "base/pool.hpp"

namespace tutti::mpi {

/// The attributes cached on one communicator, window or datatype. `owner` is that object's index, for the callbacks.
class Attributes {
public:
    /// Runs the copy callbacks, as a duplication does. Throws ProgramError if one fails.
    void copy_to(Attributes& copy, Index owner) const;
    /// Runs the delete callbacks, newest first, as freeing the owner does. Throws ProgramError if one fails.
    void clear(Index owner);
};

} // namespace tutti::mpi
