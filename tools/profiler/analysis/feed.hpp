#pragma once

#include "memory/shared_arena.hpp"
#include "profiler/analysis/analysis.hpp"

namespace tutti::profiler {

/// The reading end of one thread's trace buffer, which it maps, or gets in batches from another host.
class Feed {
public:
    Feed(os::Descriptor socket, Analysis& analysis) : socket_(std::move(socket)), analysis_(analysis) {}

    /// It becomes readable when the trace buffer fills, or the process ends.
    int socket() const { return socket_.get(); }
    /// Reads the socket. False once the process has ended or been turned away.
    bool listen(Encounters& scratch);
    /// Analyses what has been written in a mapped trace buffer. False if that makes no sense.
    bool drain(Encounters& scratch);
    /// Analyses the rest, and the call that the thread was in.
    void close(Encounters& scratch);

private:
    bool attach(os::Descriptor memory);
    bool unpack_batches(Encounters& scratch);
    bool give_up();

    os::Descriptor socket_;
    Analysis& analysis_;
    memory::Mapping memory_;
    profile::TraceBuffer* trace_buffer_ = nullptr;
    /// Null before the trace buffer has come, and once it is spoilt.
    Track* track_ = nullptr;
    std::uint64_t read_ = 0;
    /// The start of a batch, and the call that the last one found the thread in.
    std::string inbox_;
    profile::Event open_{};
};

} // namespace tutti::profiler
