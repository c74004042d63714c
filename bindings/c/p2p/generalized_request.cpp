#include "c/p2p/envelope.hpp"
#include "engine/progress/call.hpp"
#include "engine/progress/wait.hpp"
#include "mpi/request.hpp"
#include "runtime/hang/outside_help.hpp"

#include <optional>

namespace tutti::c {
namespace {

/// A request whose work the program does. It lies here, not in the core, as all that it holds is of an ABI's types.
class GeneralizedRequest final : public mpi::Request {
public:
    GeneralizedRequest(MPI_Grequest_query_function* query, MPI_Grequest_free_function* free,
                       MPI_Grequest_cancel_function* cancel, void* state)
        : Request(work_, nullptr, mpi::Persistence::once), query_(query), free_(free), cancel_(cancel), state_(state) {}

    void mark_done() {
        const Ref<Request> alive(this);
        program_.reset();
        work_.finish();
        engine::wake_own_threads();
        if (handles() == 0)
            release_program_state();
    }

    void cancel() override { check("cancel_fn", call(cancel_, static_cast<int>(is_done()))); }

    void report(mpi::Status& status) override {
        MPI_Status filled{};
        store({}, &filled);
        const int code = call(query_, &filled);
        status = load(filled);
        check("query_fn", code);
    }

    void release_program_state() override { check("free_fn", call(std::exchange(free_, nullptr))); }

private:
    void launch() override { work_.begin(); }

    template <typename Function, typename... Args>
    int call(Function* function, Args... arguments) const {
        const engine::Unlocked outside;
        return function ? function(state_, arguments...) : MPI_SUCCESS;
    }

    static void check(const char* callback, int code) {
        if (code != MPI_SUCCESS)
            throw mpi::ProgramError(code, fmt::format("the generalised request's {} returned {}", callback, code));
    }

    engine::Activity work_;
    std::optional<runtime::OutsideHelp> program_{std::in_place};
    MPI_Grequest_query_function* query_;
    MPI_Grequest_free_function* free_;
    MPI_Grequest_cancel_function* cancel_;
    void* state_;
};

} // namespace

int Grequest_start(MPI_Grequest_query_function* query, MPI_Grequest_free_function* free,
                   MPI_Grequest_cancel_function* cancel, void* state, MPI_Request* request) {
    return guarded([&] {
        MPI_Request& handle = required(request, "request");
        handle = new_handle(mpi::make_request<GeneralizedRequest>(query, free, cancel, state));
    });
}

int Grequest_complete(MPI_Request handle) {
    return guarded(handle, [](mpi::Request& request) {
        auto* generalized = dynamic_cast<GeneralizedRequest*>(&request);
        if (!generalized)
            fail(ErrorClass::request, "the request did not come from MPI_Grequest_start");
        generalized->mark_done();
    });
}

} // namespace tutti::c
