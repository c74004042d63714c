#pragma once

#include "fortran/arguments.hpp"
#include "fortran/descriptor.hpp"

#include <atomic>
#include <memory>

// MPI treats an array section as if its elements were adjacent (MPI 5.0, 19.1.12). So one with gaps is staged: C works
// on a packed copy, which serves every call and datatype. The copy lasts until the transfer is over.
namespace tutti::fortran {

class Staging;

/// The request, window or file on which a transfer is under way.
struct Owner {
    Kind kind;
    MPI_Fint handle;
};

inline constexpr int every_target = MPI_ANY_SOURCE;

/// A buffer argument of mpi_f08.
class Section {
public:
    Section(const Descriptor* array, Direction direction);
    Section(const Section&) = delete;
    ~Section();

    operator void*() const { return data_; }

    /// Keeps the copy, if there is one, beyond the call.
    void keep(Owner owner, int target = every_target) {
        if (staging_)
            hand_over(owner, target);
    }

private:
    void hand_over(Owner owner, int target);

    void* data_;
    std::unique_ptr<Staging> staging_;
};

/// Whether any copy is being kept. Most programs have none, and pay only for this test.
extern constinit std::atomic<bool> sections_kept;

/// Brings the requests' copies up to date before they are started.
void refill_sections(const MPI_Fint* requests, int count);
/// Returns what has arrived to the arrays, and drops the copies.
void finish_sections(Owner owner, int target = every_target);
/// Prepares for MPI_Request_free. The copies of a request that is still active are never freed.
void abandon_sections(MPI_Fint request);

/// Spans a call that may complete requests. Afterwards their arrays hold all that has arrived.
class Completion {
public:
    Completion(const MPI_Fint* requests, int count) : requests_(requests) {
        if (sections_kept) [[unlikely]]
            remember(count);
    }
    Completion(const Completion&) = delete;
    ~Completion() {
        if (!before_.empty()) [[unlikely]]
            deliver();
    }

private:
    void remember(int count);
    void deliver();

    const MPI_Fint* requests_;
    std::vector<MPI_Fint> before_;
};

} // namespace tutti::fortran
