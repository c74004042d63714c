#include "mpi/request.hpp"

namespace tutti::mpi {
namespace {

class DoneRequest final : public Request {
public:
    DoneRequest() : Request(nothing_, nullptr, Persistence::once) {}

    void cancel() override {}
    void report(Status& /*status*/) override {}

private:
    void launch() override {}

    engine::Activity nothing_;
};

} // namespace

Request& Request::already_done() {
    static constinit Immortal<Ref<Request>> request;
    if (!*request) [[unlikely]]
        *request = make_request<DoneRequest>();
    return **request;
}

void Request::cancel() {
    fail(ErrorClass::request, "only a send, a receive or a generalised request can be cancelled");
}

void Request::abandon() {
    if (handles() > 0 && !is_done()) {
        retain();
        activity_.observe(*this);
    }
    free_handle();
}

} // namespace tutti::mpi
