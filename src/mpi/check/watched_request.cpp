#include "mpi/check/watched_request.hpp"

namespace tutti::mpi::check {

WatchedRequest::WatchedRequest(Ref<Request> inner, std::vector<Use> uses, Inspection inspection)
    : Request(inner->activity(), inner->error_sink(),
              inner->is_persistent() ? Persistence::persistent : Persistence::once),
      inner_(std::move(inner)), uses_(std::move(uses)), inspection_(std::move(inspection)) {}

void WatchedRequest::launch() {
    if (is_persistent())
        inner_->start();
    claims_.take(uses_, origin_);
    claims_.seal();
}

void WatchedRequest::report(Status& status) {
    // The program completes only this request, and the other's overlap would go on until it was freed.
    if (is_persistent())
        inner_->complete();
    claims_.verify();
    claims_.release();
    if (inspection_)
        inspection_(*inner_);
    inner_->report(status);
}

// The program may learn by other means that the operation is over, and then reuse its buffers.
void WatchedRequest::abandon() {
    claims_.release();
    Request::abandon();
}

} // namespace tutti::mpi::check
