#include "mpi/request.hpp"

#include "engine/channel.hpp"

namespace tutti::mpi {
namespace {

class DoneRequest final : public Request {
public:
    DoneRequest() : Request(nothing_, nullptr, Persistence::once) {}

    void cancel() override {}
    /// A network may be holding the message back for company, and the program now counts on its having left.
    void report(Status& /*status*/) override {
        if (const transport::Network* network = engine::Channel::get().network(); network && network->has_backlog())
            engine::progress();
    }

private:
    void launch() override {}

    engine::Activity nothing_;
};

} // namespace

[[gnu::noinline]] Request& Request::make_shared_done() {
    static Immortal<Ref<Request>> kept(make_request<DoneRequest>());
    return *(shared_done = kept->get());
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
