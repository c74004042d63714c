#include "mpi/request.hpp"

#include "engine/channel.hpp"

namespace tutti::mpi {
namespace {

class DoneRequest final : public Request {
public:
    explicit DoneRequest(int channel) : Request(nothing_, nullptr, Persistence::once, channel) {}

    void cancel() override {}
    /// A network may be holding the message back for company, and the program now counts on its having left.
    void report(Status& /*status*/) override {
        const transport::Transport* network = channel() == 0 ? engine::main_channel().network() : nullptr;
        if (network && network->has_backlog())
            engine::progress();
    }

private:
    void launch() override {}

    engine::Activity nothing_;
};

/// Keeps a request that the program has freed until it is done. It destroys itself afterwards.
class Orphan final : public Recycled, private engine::Observer, private engine::DeferredTask {
public:
    explicit Orphan(Request& request) : request_(&request) { request.activity().observe(*this); }

private:
    // The request may hold the last reference to its communicator, which cannot go in the midst of a packet.
    void finished() override { schedule(*this); }
    engine::Runner runner() const override { return engine::Runner::program_thread; }
    void run() override { delete this; }

    Ref<Request> request_;
};

} // namespace

[[gnu::noinline]] Request& Request::make_shared_done(int channel) {
    const Ref<Request> made = make_request<DoneRequest>(channel);
    made->retain();
    return *(shared_done[channel] = made.get());
}

void Request::cancel() {
    fail(ErrorClass::request, "only a send, a receive or a generalised request can be cancelled");
}

void Request::abandon() {
    if (handles() > 0 && !is_done())
        new Orphan(*this);
    free_handle();
}

} // namespace tutti::mpi
