#pragma once

#include "os/shared_arena.hpp"
#include "profiler/analysis.hpp"

namespace tutti::profiler {

/// The reading end of one thread's journal, which it maps, or gets in parcels from another host.
class Feed {
public:
    Feed(os::Descriptor socket, Analysis& analysis) : socket_(std::move(socket)), analysis_(analysis) {}

    /// It becomes readable when the journal fills, or the process ends.
    int socket() const { return socket_.get(); }
    /// Reads the socket. False once the process has ended or been turned away.
    bool listen(Encounters& scratch);
    /// Analyses what has been written in a mapped journal. False if that makes no sense.
    bool drain(Encounters& scratch);
    /// Analyses the rest, and the call that the thread was in.
    void close(Encounters& scratch);

private:
    bool attach(os::Descriptor memory);
    bool unpack_parcels(Encounters& scratch);
    bool give_up();

    os::Descriptor socket_;
    Analysis& analysis_;
    os::Mapping memory_;
    profile::Journal* journal_ = nullptr;
    /// Null before the journal has come, and once it is spoilt.
    Track* track_ = nullptr;
    std::uint64_t read_ = 0;
    /// The start of a parcel, and the call that the last one found the thread in.
    std::string inbox_;
    profile::Event open_{};
};

} // namespace tutti::profiler
