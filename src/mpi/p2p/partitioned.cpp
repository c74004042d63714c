#include "mpi/p2p/partitioned.hpp"

#include "engine/progress/wait.hpp"
#include "mpi/check/report.hpp"

namespace tutti::mpi {
namespace {

enum Direction : std::uint8_t { outward, inward };
enum PartitionTag : int { head_tag, data_tag };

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

void PartitionedRequest::abandon() {
    if (is_active() && check::is_on())
        check::report(Finding::active_free, "a partitioned request is freed while it is active",
                      {check::line_of(check::Origin::here(), "frees it")}, "complete it by a wait or a test first");
    Request::abandon();
}

PartitionedSend::PartitionedSend(Communicator& on, const Outbound& message, int partitions)
    : PartitionedRequest(routine_, &on, Persistence::persistent),
      context_(next_context(on, outward, message.rank, message.tag), on.context().channel()), message_(message),
      layout_(message.buffer.type), is_ready_(partitions) {
    context_->depend_on(on.context());
}

void PartitionedSend::launch() {
    is_ready_.assign(is_ready_.size(), false);
    ready_count_ = 0;
    transfers_.clear();
    all_ready_.begin();
    if (is_ready_.empty())
        send(0, 0);
    routine_.start(finish_sends(), engine::Runner::any_thread);
    if (message_.buffer.bytes() > engine::overlap_bytes)
        overlap();
}

void PartitionedSend::mark_ready(int first, int last) {
    if (!is_active())
        fail(ErrorClass::request, "the request is not started");
    check_partition(first, std::ssize(is_ready_));
    check_partition(last, std::ssize(is_ready_));
    const auto begin = is_ready_.begin() + first;
    const auto end = is_ready_.begin() + last + 1;
    if (const auto marked = std::find(begin, end, true); marked != end)
        fail(ErrorClass::arg, "partition {} is already marked ready", marked - is_ready_.begin());
    std::fill(begin, end, true);
    ready_count_ += end - begin;
    send(first, last - first + 1);
}

void PartitionedSend::send(int first, int count) {
    const bool is_last = ready_count_ == is_ready_.size();
    if (message_.rank != proc_null) {
        const Count each = count > 0 ? message_.buffer.count / std::ssize(is_ready_) : 0;
        const Buffer data = message_.buffer.slice(first * each, count * each);
        engine::MatchQueues& to = context_->queues((*communicator_of(*this).remote())[message_.rank]);
        Transfer& transfer = transfers_.emplace_back();
        transfer.run = {first * each * layout_->size(), data.bytes(), is_last};
        transfer.head.start(to, head_tag, {&transfer.run, sizeof transfer.run});
        transfer.data.start(to, data_tag, data);
    }
    if (is_last)
        all_ready_.finish();
    // A thread that waits for the request now has a queue to flush, or a task to run.
    engine::wake_own_threads();
}

engine::Task PartitionedSend::finish_sends() {
    co_await all_ready_;
    for (Transfer& transfer : transfers_) {
        co_await transfer.head;
        co_await transfer.data;
    }
}

void PartitionedSend::report(Status& /*status*/) {
    for (const Transfer& transfer : transfers_)
        report_send(transfer.head.is_cancelled() ? transfer.head : transfer.data, communicator_of(*this));
}

PartitionedReceive::PartitionedReceive(Communicator& on, const Inbound& wanted, int partitions)
    : PartitionedRequest(routine_, &on, Persistence::persistent),
      context_(next_context(on, inward, wanted.rank, wanted.tag), on.context().channel()), wanted_(wanted),
      layout_(wanted.buffer.type), partition_bytes_(partitions > 0 ? wanted.buffer.bytes() / partitions : 0),
      arrived_bytes_(partitions) {
    context_->depend_on(on.context());
}

void PartitionedReceive::launch() {
    if (wanted_.rank == proc_null)
        return;
    std::ranges::fill(arrived_bytes_, 0);
    sent_bytes_ = 0;
    transfers_.clear();
    routine_.start(receive_runs(), engine::Runner::any_thread);
    if (wanted_.buffer.bytes() > engine::overlap_bytes)
        overlap();
}

engine::Task PartitionedReceive::receive_runs() {
    engine::MatchQueues& from = context_->queues((*communicator_of(*this).remote())[wanted_.rank]);
    for (PartitionRun run; !run.is_last;) {
        head_.start(from, head_tag, {&run, sizeof run});
        co_await head_;
        if (head_.is_cancelled())
            break;
        sent_bytes_ += run.bytes;
        start(transfers_.emplace_back(*this, run), from);
    }
    co_await all_taken_;
}

void PartitionedReceive::start(Transfer& transfer, engine::MatchQueues& from) {
    const auto [offset, bytes, is_last] = transfer.run;
    const Count room = std::clamp<Count>(wanted_.buffer.bytes() - offset, 0, bytes);
    const Count element = layout_->size();
    engine::Payload place;
    if (room > 0 && offset % element == 0 && room % element == 0) {
        place = wanted_.buffer.slice(offset / element, room / element);
    } else {
        transfer.stage.resize(room);
        place = {transfer.stage.data(), room};
    }
    transfer.run.bytes = room;
    if (unfinished_++ == 0)
        all_taken_.begin();
    transfer.data.observe(transfer);
    transfer.data.start(from, data_tag, place);
}

void PartitionedReceive::take(Transfer& transfer) {
    const Count end = transfer.data.is_cancelled() ? 0 : transfer.run.offset + transfer.run.bytes;
    if (end > 0 && !transfer.stage.empty())
        engine::Payload(wanted_.buffer).write(transfer.run.offset, std::exchange(transfer.stage, {}));
    for (Count at = transfer.run.offset; at < end;) {
        const Count bytes = std::min(end - at, partition_bytes_ - at % partition_bytes_);
        arrived_bytes_[at / partition_bytes_] += bytes;
        at += bytes;
    }
    if (--unfinished_ == 0)
        all_taken_.finish();
}

bool PartitionedReceive::has_arrived(int partition) {
    check_partition(partition, std::ssize(arrived_bytes_));
    const auto is_there = [&] {
        return is_done() || (partition_bytes_ > 0 && arrived_bytes_[partition] == partition_bytes_);
    };
    const auto attempt = [&](Blocking blocking) {
        if (blocking == Blocking::yes)
            engine::wait_until(is_there);
        return is_there() || (engine::poll(), is_there());
    };
    return races::is_on && is_active() ? races::test(races::Test::only_looks, attempt) : attempt(Blocking::no);
}

void PartitionedReceive::report(Status& status) {
    routine_.rethrow_failure();
    if (wanted_.rank == proc_null || head_.is_cancelled())
        return report_receive(head_, communicator_of(*this), wanted_, status);
    for (const Transfer& transfer : transfers_)
        if (transfer.data.is_cancelled())
            return report_receive(transfer.data, communicator_of(*this), wanted_, status);
    const Count capacity = wanted_.buffer.bytes();
    status = {wanted_.rank, wanted_.tag, std::min(sent_bytes_, capacity)};
    if (sent_bytes_ > capacity)
        fail(ErrorClass::truncate, "the partitions from rank {} with tag {} have {} bytes, but the buffer holds {}",
             wanted_.rank, wanted_.tag, sent_bytes_, capacity);
}

} // namespace tutti::mpi
