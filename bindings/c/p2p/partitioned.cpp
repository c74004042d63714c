#include "mpi/p2p/partitioned.hpp"
#include "c/p2p/point_to_point.hpp"
#include "c/p2p/request.hpp"
#include "c/staging.hpp"
#include "mpi/info/info.hpp"

namespace tutti::c {
namespace {

/// The count of all partitions together. No hint applies, so the info is only checked.
Count whole_count(int partitions, Count count, MPI_Info info) {
    optional_object<mpi::Info>(info);
    return checked_multiply(non_negative(partitions, "partitions", ErrorClass::arg), non_negative(count, "count"));
}

template <typename Direction>
Direction& partitioned(mpi::Request& request, const char* made_by) {
    const auto* staged = dynamic_cast<StagedRequest*>(&request);
    auto* found = dynamic_cast<Direction*>(staged ? &staged->inner() : &request);
    if (!found)
        fail(ErrorClass::request, "the request did not come from {}", made_by);
    return *found;
}

template <typename Body>
int guarded_on_send(MPI_Request handle, Body body) {
    return guarded_on_request(&handle, [&](mpi::Request& request) {
        auto& send = partitioned<mpi::PartitionedSend>(request, "MPI_Psend_init");
        if (const auto* staged = dynamic_cast<StagedRequest*>(&request))
            staged->fill();
        body(send);
    });
}

} // namespace

int Psend_init(const void* data, int partitions, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
               MPI_Info info, MPI_Request* request) {
    return guarded(comm, [&](Communicator& on) {
        MPI_Request& handle = required(request, "request");
        const mpi::Outbound message = outbound(on, data, whole_count(partitions, count, info), type, dest, tag);
        handle = new_handle(mpi::make_request<mpi::PartitionedSend>(on, message, partitions));
    });
}

int Precv_init(void* data, int partitions, Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
               MPI_Info info, MPI_Request* request) {
    return guarded(comm, [&](Communicator& on) {
        MPI_Request& handle = required(request, "request");
        const mpi::Inbound wanted{buffer(data, whole_count(partitions, count, info), type), peer(on, source, "source"),
                                  send_tag(tag)};
        handle = new_handle(mpi::make_request<mpi::PartitionedReceive>(on, wanted, partitions));
    });
}

int Pready(int partition, MPI_Request request) {
    return guarded_on_send(request, [&](mpi::PartitionedSend& send) { send.mark_ready(partition, partition); });
}

int Pready_range(int low, int high, MPI_Request request) {
    return guarded_on_send(request, [&](mpi::PartitionedSend& send) {
        if (low > high)
            fail(ErrorClass::arg, "partition_low is {}, which is above partition_high, {}", low, high);
        send.mark_ready(low, high);
    });
}

int Pready_list(int length, const int* partitions, MPI_Request request) {
    return guarded_on_send(request, [&](mpi::PartitionedSend& send) {
        for (const int partition : array(partitions, length, "array_of_partitions"))
            send.mark_ready(partition, partition);
    });
}

int Parrived(MPI_Request handle, int partition, int* flag) {
    if (handle == null_handle<mpi::Request>())
        return guarded([&] { required(flag, "flag") = 1; });
    return guarded_on_request(&handle, [&](mpi::Request& request) {
        required(flag, "flag") = partitioned<mpi::PartitionedReceive>(request, "MPI_Precv_init").has_arrived(partition);
        if (const auto* staged = dynamic_cast<StagedRequest*>(&request); staged && *flag)
            staged->deliver();
    });
}

} // namespace tutti::c
