#pragma once

#include "c/arguments.hpp"
#include "mpi/request.hpp"

namespace tutti::c {

/// Runs a call on a request, and raises its errors on the request's communicator, window or file.
template <typename Body>
int guarded_on_request(const MPI_Request* handle, Body body) {
    Ref<mpi::ErrorSink> sink;
    try {
        auto& request = object<mpi::Request>(required(handle, "request"));
        sink = request.error_sink();
        body(request);
        return MPI_SUCCESS;
    } catch (const std::exception& error) {
        return raise(error, sink.get());
    }
}

} // namespace tutti::c
