#include "mpi/p2p/partitioned.hpp"

#include "engine/progress/wait.hpp"

namespace tutti::mpi {
namespace {

enum Direction : std::uint8_t { outward, inward };

engine::ContextId next_context(Communicator& on, Direction direction, int rank, int tag) {
    const std::uint64_t made = ++on.partitioned_counts()[mix(mix(direction, rank), tag)];
    // The complement keeps these apart from the ids that the communicator derives.
    return mix(mix(~on.id(), tag), made);
}

const Communicator& communicator_of(const Request& request) {
    return static_cast<const Communicator&>(*request.error_sink());
}

void check_partition(int partition, Count partitions) {
    if (partition < 0 || partition >= partitions)
        fail(ErrorClass::arg, "partition is {}, but the request has {} partitions", partition, partitions);
}

} // namespace

PartitionedSend::PartitionedSend(Communicator& on, const Outbound& message, int partitions)
    : Request(transfer_, &on, Persistence::persistent),
      context_(next_context(on, outward, message.rank, message.tag), on.context().channel()), message_(message),
      layout_(message.buffer.type), is_ready_(partitions) {
    context_->depend_on(on.context());
}

void PartitionedSend::launch() {
    is_ready_.assign(is_ready_.size(), false);
    ready_count_ = 0;
    transfer_.begin();
    send_if_ready();
}

void PartitionedSend::mark_ready(int partition) {
    if (!is_active())
        fail(ErrorClass::request, "the request is not started");
    check_partition(partition, std::ssize(is_ready_));
    if (is_ready_[partition])
        fail(ErrorClass::arg, "partition {} is already marked ready", partition);
    is_ready_[partition] = true;
    ++ready_count_;
    send_if_ready();
}

void PartitionedSend::report(Status& /*status*/) {
    report_send(transfer_, communicator_of(*this));
}

void PartitionedSend::send_if_ready() {
    if (ready_count_ < is_ready_.size())
        return;
    if (message_.rank == proc_null)
        transfer_.finish();
    else
        transfer_.start(context_->queues((*communicator_of(*this).remote())[message_.rank]), message_.tag,
                        message_.buffer);
    engine::wake_own_threads();
}

PartitionedReceive::PartitionedReceive(Communicator& on, const Inbound& wanted, int partitions)
    : Request(transfer_, &on, Persistence::persistent),
      context_(next_context(on, inward, wanted.rank, wanted.tag), on.context().channel()), wanted_(wanted),
      layout_(wanted.buffer.type), partitions_(partitions) {
    context_->depend_on(on.context());
}

void PartitionedReceive::launch() {
    if (wanted_.rank != proc_null)
        transfer_.start(context_->queues((*communicator_of(*this).remote())[wanted_.rank]), wanted_.tag,
                        wanted_.buffer);
}

bool PartitionedReceive::has_arrived(int partition) {
    check_partition(partition, partitions_);
    if (!is_done())
        engine::poll();
    return is_done();
}

void PartitionedReceive::report(Status& status) {
    report_receive(transfer_, communicator_of(*this), wanted_, status);
}

} // namespace tutti::mpi
