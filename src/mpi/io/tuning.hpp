#pragma once

#include "base/numbers.hpp"
#include "mpi/info/hints.hpp"
#include "mpi/io/storage/striping.hpp"

namespace tutti::mpi::io {

enum class Choice : Count { automatic, enable, disable };

/// The hints that a file obeys. It is plain data: every member uses the copy that the first one sends.
struct Tuning {
    /// The defaults for a file that `members` processes have opened, and that is local to all of them or not.
    Tuning(int members, bool is_local, Striping striping);
    Tuning() = default;

    /// Takes the hints that it knows and that have a valid value.
    void apply(const Hints& hints, int members);
    Hints to_hints() const;

    /// The most that an aggregator holds at once, and how many there are.
    Count window_bytes = 0;
    Count aggregators = 0;
    Choice collective_read = Choice::automatic;
    Choice collective_write = Choice::automatic;

    Count read_sieve_bytes = 0;
    Count write_sieve_bytes = 0;
    Choice sieve_read = Choice::automatic;
    Choice sieve_write = Choice::automatic;

    /// Runs that start this far apart or more are worth a system call each.
    Count sparse_read = 0;
    Count sparse_write = 0;
    Count is_local = 0;

    /// The file's own, where that is known. No two aggregators share a stripe.
    Striping striping;
    Count is_striping_known = 0;
};

/// What the hints striping_unit and striping_factor ask for.
Striping striping_in(const Hints& hints);
/// The permissions that the hint file_perm gives in octal, if it does.
std::optional<int> permissions_in(const Hints& hints);

} // namespace tutti::mpi::io
