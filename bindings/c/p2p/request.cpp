#include "c/p2p/request.hpp"
#include "engine/progress/wait.hpp"

namespace tutti::c {

using mpi::Request;

int Start(MPI_Request* handle) {
    return guarded_on_request(handle, [](Request& request) {
        if (!request.is_persistent())
            fail(ErrorClass::request, "the request is not persistent");
        if (request.is_active())
            fail(ErrorClass::request, "the request is still active; complete it with a wait or a test first");
        request.start();
    });
}

int Startall(int count, MPI_Request* handles) {
    return guarded([&] {
        for (MPI_Request& handle : array(handles, count, "array_of_requests"))
            if (const int code = Start(&handle); code != MPI_SUCCESS)
                return code;
        return static_cast<int>(MPI_SUCCESS);
    });
}

int Cancel(MPI_Request* handle) {
    return guarded_on_request(handle, [](Request& request) {
        request.cancel();
        engine::wake_own_threads();
    });
}

int Request_free(MPI_Request* handle) {
    return guarded_on_request(handle, [&](Request& request) {
        const Ref<Request> alive(&request);
        request.abandon();
        *handle = null_handle<Request>();
        if (request.is_done())
            request.release_program_state();
    });
}

} // namespace tutti::c
