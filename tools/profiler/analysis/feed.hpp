#pragma once

#include "memory/shared_arena.hpp"
#include "profiler/analysis/analysis.hpp"

namespace tutti::profiler {

/// The reading end of one thread's trace buffer.
class Feed {
public:
    Feed(os::Descriptor socket, Analysis& analysis) : socket_(std::move(socket)), analysis_(analysis) {}

    /// It becomes readable when the trace buffer fills, or the process ends.
    int socket() const { return socket_.get(); }
    /// Reads the socket. False once the process has ended or been turned away.
    bool listen();
    /// Analyses what has been written. False if that makes no sense.
    bool drain(const Stopwatch& stopwatch);
    /// Analyses the rest, and the call that the thread was in.
    void close(const Stopwatch& stopwatch);

private:
    bool attach(os::Descriptor memory);
    /// Runs `change()`, which feeds the track, and passes on what that has traced.
    template <typename Change>
    void update(Change change);

    os::Descriptor socket_;
    Analysis& analysis_;
    memory::Mapping memory_;
    profile::TraceBuffer* trace_buffer_ = nullptr;
    Process* process_ = nullptr;
    /// Null before the trace buffer has come, and once it is spoilt.
    Track* track_ = nullptr;
    std::uint64_t read_ = 0;
};

} // namespace tutti::profiler
