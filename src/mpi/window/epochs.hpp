#pragma once

#include <cstdint>
#include <vector>

namespace tutti::mpi {

/// Which epochs this process has open on a window (MPI 5.0, section 12.5). It only keeps the rules: a step that they
/// forbid throws ErrorClass::rma_sync and changes nothing.
class Epochs {
public:
    explicit Epochs(int ranks) : is_open_(ranks) {}

    /// Precedes each operation.
    [[gnu::always_inline]] void admit(int rank) {
        if (!reaches(rank)) [[unlikely]]
            reject_target(rank);
        has_operations_ = true;
    }

    [[gnu::always_inline]] void require_passive() const {
        if (access_ != Access::lock_all && access_ != Access::locks) [[unlikely]]
            reject_passive_call();
    }
    [[gnu::always_inline]] void require_locked(int rank) const {
        require_passive();
        if (!reaches(rank)) [[unlikely]]
            reject_target(rank);
    }
    void require_exposure() const;
    void require_closed() const;

    void fence(bool opens_epoch);
    void post();
    void end_exposure() { is_exposed_ = false; }
    void start(std::vector<int> targets);
    /// Gives the targets.
    std::vector<int> complete();
    void lock(int rank);
    void unlock(int rank);
    void lock_all();
    void unlock_all();

private:
    enum class Access : std::uint8_t { none, start, locks, fence, lock_all };

    bool reaches(int rank) const { return access_ >= Access::fence || is_open_[rank]; }
    void require_no_access() const;
    void require_no_exposure() const;
    const char* describe_access() const;
    [[noreturn, gnu::cold]] void reject_target(int rank) const;
    [[noreturn, gnu::cold]] void reject_passive_call() const;

    Access access_ = Access::none;
    /// Since the last fence. Until there is one, that fence may turn out to have opened no epoch.
    bool has_operations_ = false;
    bool is_exposed_ = false;
    int locks_ = 0;
    /// For each rank, whether a lock or a start has named it.
    std::vector<char> is_open_;
    std::vector<int> started_;
};

} // namespace tutti::mpi
