#pragma once

#include "abi/staging.hpp"
#include "mpi/request.hpp"
#include "mpi/wait_detail.hpp"

#include <memory>
#include <vector>

// Keeps Fortran's array sections in step with their transfers: see abi/staging.hpp.
namespace tutti::c {

/// Stands for a request whose buffers are copies, so that other requests pay nothing for them.
class StagedRequest final : public mpi::Request, public engine::Subject {
public:
    explicit StagedRequest(Ref<Request> inner);
    /// A request that the program has freed ends so, once it is done.
    ~StagedRequest() override;

    Request& inner() const { return *inner_; }
    void add(std::shared_ptr<abi::StagingBuffer> buffer) { buffers_.push_back(std::move(buffer)); }
    void fill() const;
    void deliver() const;

    void cancel() override { inner_->cancel(); }
    std::optional<ProcessName> stalled_by() const override { return inner_->stalled_by(); }
    void report(mpi::Status& status) override;
    engine::WaitDetail wait_detail() const override { return mpi::wait_detail_of(*inner_); }

private:
    void launch() override;

    std::vector<std::shared_ptr<abi::StagingBuffer>> buffers_;
    Ref<Request> inner_;
};

/// Whether any one-sided transfer has a copy. Most programs have none, and pay only for this test.
extern constinit bool has_staged_accesses;

void finish_staged_accesses(int code, MPI_Win win, std::optional<int> target);

/// Follows a call that completes a window's transfers, to one target or to all, and passes on its error code.
[[gnu::always_inline]] inline int after_synchronising(int code, MPI_Win win, std::optional<int> target = {}) {
    if (has_staged_accesses) [[unlikely]]
        finish_staged_accesses(code, win, target);
    return code;
}

} // namespace tutti::c
