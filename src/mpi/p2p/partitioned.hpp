#pragma once

#include "mpi/p2p/receive.hpp"
#include "mpi/p2p/send.hpp"

#include <vector>

// Partitioned requests pair up in the order in which they were made, not started, so each pair has a context of its
// own. The data travels as one message once every partition is ready: the two sides may then partition it as they like.
namespace tutti::mpi {

class PartitionedSend final : public Request {
public:
    PartitionedSend(Communicator& on, const Outbound& message, int partitions);

    void mark_ready(int partition);
    void report(Status& status) override;

private:
    void launch() override;
    void send_if_ready();

    engine::Send transfer_;
    engine::OpenContext context_;
    Outbound message_;
    Ref<const datatype::Datatype> layout_;
    std::vector<bool> is_ready_;
    std::size_t ready_count_ = 0;
};

class PartitionedReceive final : public Request {
public:
    PartitionedReceive(Communicator& on, const Inbound& wanted, int partitions);

    bool has_arrived(int partition);
    void report(Status& status) override;

private:
    void launch() override;

    engine::Receive transfer_;
    engine::OpenContext context_;
    Inbound wanted_;
    Ref<const datatype::Datatype> layout_;
    int partitions_;
};

} // namespace tutti::mpi
