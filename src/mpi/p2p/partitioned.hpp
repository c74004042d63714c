#pragma once

#include "mpi/p2p/receive.hpp"
#include "mpi/p2p/send.hpp"

#include <deque>
#include <vector>

// Partitioned requests pair up in the order in which they were made, not started, so each pair has a context of its
// own. Each run of partitions leaves as soon as it is ready, behind a message that says which bytes it holds. So the
// two sides may partition the data as they like.
namespace tutti::mpi {

struct PartitionRun {
    Count offset = 0;
    Count bytes = 0;
    /// Whether all partitions are now ready.
    Count is_last = 0;
};

/// Neither side may be freed while it is active (MPI 5.0, section 4.2.1).
class PartitionedRequest : public Request {
public:
    void abandon() override;

protected:
    using Request::Request;
};

class PartitionedSend final : public PartitionedRequest {
public:
    PartitionedSend(Communicator& on, const Outbound& message, int partitions);

    /// Both ends count.
    void mark_ready(int first, int last);
    void report(Status& status) override;

private:
    struct Transfer {
        PartitionRun run;
        engine::Send head;
        engine::Send data;
    };

    void launch() override;
    void send(int first, int count);
    engine::Task finish_sends();

    engine::OpenContext context_;
    Outbound message_;
    Ref<const datatype::Datatype> layout_;
    std::vector<bool> is_ready_;
    std::size_t ready_count_ = 0;
    std::deque<Transfer> transfers_;
    engine::Activity all_ready_;
    engine::Routine routine_;
};

class PartitionedReceive final : public PartitionedRequest {
public:
    PartitionedReceive(Communicator& on, const Inbound& wanted, int partitions);

    bool has_arrived(int partition);
    void report(Status& status) override;

private:
    struct Transfer final : engine::Observer {
        Transfer(PartitionedReceive& whole, PartitionRun run) : whole(whole), run(run) {}
        void finished() override { whole.take(*this); }

        PartitionedReceive& whole;
        PartitionRun run;
        engine::Receive data;
        /// Holds a run that cannot go straight to its place.
        std::vector<std::byte> stage;
    };

    void launch() override;
    engine::Task receive_runs();
    void start(Transfer& transfer, engine::MatchQueues& from);
    void take(Transfer& transfer);

    engine::OpenContext context_;
    Inbound wanted_;
    Ref<const datatype::Datatype> layout_;
    Count partition_bytes_;
    /// For each partition.
    std::vector<Count> arrived_bytes_;
    Count sent_bytes_ = 0;
    engine::Receive head_;
    std::deque<Transfer> transfers_;
    std::size_t unfinished_ = 0;
    engine::Activity all_taken_;
    engine::Routine routine_;
};

} // namespace tutti::mpi
