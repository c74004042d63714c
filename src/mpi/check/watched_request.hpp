#pragma once

#include "mpi/check/claim.hpp"
#include "mpi/request.hpp"
#include "mpi/wait_detail.hpp"

#include <functional>

namespace tutti::mpi::check {

/// Stands for another request, and claims its buffers from each start until the program learns that it is done.
class WatchedRequest final : public Request, public engine::Subject {
public:
    /// Runs when the request is found done, before its own errors are raised.
    using Inspection = std::function<void(const Request& done)>;

    WatchedRequest(Ref<Request> inner, std::vector<Use> uses, Inspection inspection = {});

    const Origin& origin() const { return origin_; }

    void cancel() override { inner_->cancel(); }
    std::optional<ProcessName> stalled_by() const override { return inner_->stalled_by(); }
    void report(Status& status) override;
    void abandon() override;
    WaitDetail wait_detail() const override { return wait_detail_of(*inner_); }

private:
    void launch() override;

    Ref<Request> inner_;
    std::vector<Use> uses_;
    Inspection inspection_;
    Origin origin_ = Origin::here();
    Claims claims_;
};

} // namespace tutti::mpi::check
