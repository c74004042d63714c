#pragma once

#include "os/shared_arena.hpp"
#include "profiler/analysis.hpp"

namespace tutti::profiler {

/// The reading end of one thread's journal.
class Feed {
public:
    Feed(os::Descriptor socket, Analysis& analysis) : socket_(std::move(socket)), analysis_(analysis) {}

    /// It becomes readable when the journal fills, or the process ends.
    int socket() const { return socket_.get(); }
    /// Reads the socket. False once the process has ended or been turned away.
    bool listen();
    /// Analyses what has been written. False if that makes no sense.
    bool drain(Encounters& scratch);
    /// Analyses the rest, and the call that the thread was in.
    void close(Encounters& scratch);

private:
    bool attach(os::Descriptor memory);

    os::Descriptor socket_;
    Analysis& analysis_;
    os::Mapping memory_;
    profile::Journal* journal_ = nullptr;
    /// Null before the journal has come, and once it is spoilt.
    Track* track_ = nullptr;
    std::uint64_t read_ = 0;
};

} // namespace tutti::profiler
