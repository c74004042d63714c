#pragma once

#include "engine/channel.hpp"
#include "mpi/check/one_sided.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/window/epochs.hpp"
#include "mpi/window/signals.hpp"
#include "rma/region.hpp"

namespace tutti::mpi {

/// A region of remote memory under MPI's rules. operations.hpp has the calls that move data. Ranks are valid ones.
class Window final : public Object<Window, Kind::win, ErrorSink> {
public:
    static constexpr const char* noun = "window";
    static constexpr ErrorClass invalid = ErrorClass::win;

    /// Collective. The hints fill in the offer's alignment and contiguity.
    static Ref<Window> create(Communicator& on, rma::Offer offer, const Hints& hints);
    /// Collective: all of MPI_Win_free but giving up the handle.
    void close();

    rma::Region& region() { return region_; }
    Epochs& epochs() { return epochs_; }
    /// Null unless `mpiexec --check` is in force.
    check::WindowChecker* checker() const { return checker_.get(); }
    int channel() const { return region_.channel().index(); }
    int size() const { return region_.size(); }
    const rma::Region::Part& own_part() const { return region_.part(region_.members().own_rank()); }
    Ref<Group> group() const { return Group::of(&region_.members(), session_); }

    /// What MPI_Win_shared_query tells. proc_null stands for the first rank that has something to show.
    struct View {
        std::byte* base;
        Count size;
        Count unit;
    };
    View view_of(int rank) const;
    void attach(const void* base, Count size);
    void detach(const void* base);

    void fence(bool opens_epoch);
    void post(const Group& origins);
    void start(const Group& targets);
    void complete();
    void wait();
    bool test();

    /// LockMode::none opens the epoch and takes no lock, as MPI_MODE_NOCHECK allows.
    void lock(int rank, rma::LockMode mode);
    void unlock(int rank);
    void lock_all(bool takes_locks);
    void unlock_all();

    [[gnu::always_inline]] void flush(int rank) {
        epochs_.require_locked(rank);
        if (checker_) [[unlikely]]
            checker_->complete(rank);
        region_.flush(rank);
        region_.report_refusals();
    }
    void flush_all();
    void flush_locally(int rank);
    void flush_all_locally();

    const Hints& hints() const { return hints_; }
    void set_hints(const Hints& given);
    const std::string& name() const { return name_; }
    void set_name(std::string name) { name_ = std::move(name); }
    Attributes& attributes() { return attributes_; }

private:
    Window(Communicator& on, const rma::Offer& offer);

    std::vector<int> ranks_of(const Group& group) const;
    void require_dynamic() const;

    std::unique_ptr<check::WindowChecker> checker_;
    Epochs epochs_;
    rma::Region region_;
    Signals exposure_;
    Ref<Session> session_;
    Hints hints_;
    std::string name_;
    Attributes attributes_;
    fault::JobConnection connection_;
};

} // namespace tutti::mpi
