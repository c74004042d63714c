#include "mpi/tool/performance.hpp"

#include "engine/runtime.hpp"
#include "library/library.hpp"

#include <array>

namespace tutti::mpi::tool {
namespace {

/// Tools may read before the first start.
Count sum_over_channels(Count read(engine::Channel&)) {
    Count sum = 0;
    if (engine::Runtime* runtime = library::lock.runtime)
        runtime->for_each_held_channel([&](engine::Channel& channel) { sum += read(channel); });
    return sum;
}

template <Count engine::Counters::*Field>
Count counter() {
    return sum_over_channels([](engine::Channel& channel) { return channel.counters().*Field; });
}

Count unexpected_bytes() {
    return sum_over_channels([](engine::Channel& channel) { return channel.flow_control().held_bytes(); });
}

Count sleeps() {
    return library::lock.runtime ? library::lock.runtime->sleepers().sleeps() : 0;
}

constexpr std::array variables{
    PerformanceVariable{"tutti_messages_sent", false, counter<&engine::Counters::messages_sent>,
                        "Messages sent, among them those inside collective calls."},
    PerformanceVariable{"tutti_messages_announced", false, counter<&engine::Counters::messages_announced>,
                        "Messages sent whose data had to wait for the receive."},
    PerformanceVariable{"tutti_messages_unexpected", false, counter<&engine::Counters::messages_unexpected>,
                        "Messages that were read before their receive was posted."},
    PerformanceVariable{"tutti_unexpected_bytes", true, unexpected_bytes,
                        "The bytes of unexpected messages that count against TUTTI_UNEXPECTED_LIMIT now."},
    PerformanceVariable{"tutti_sleeps", false, sleeps, "Times that a wait has put its thread to sleep."},
};

} // namespace

std::span<const PerformanceVariable> performance_variables() {
    return variables;
}

Meter& Meter::in(Handle session, Handle handle) {
    Sessions::at(session);
    Meter& meter = Meters::at(handle);
    if (meter.session_ != session)
        throw Refused(Refusal::invalid_handle);
    return meter;
}

Meter& Meter::counting_in(Handle session, Handle handle, Refusal refusal) {
    Meter& meter = in(session, handle);
    if (meter.variable_->is_level)
        throw Refused(refusal);
    return meter;
}

void Meter::for_each_counting_in(Handle session, void change(Meter&)) {
    Sessions::at(session);
    Meters::for_each([&](Handle /*handle*/, Meter& each) {
        if (each.session_ == session && !each.variable_->is_level)
            change(each);
    });
}

void Meter::set_running(bool is_running) {
    const Count value = read();
    is_running_ = is_running;
    write(value);
}

void free_session(Handle session) {
    Sessions::remove(session);
    Meters::for_each([&](Handle handle, Meter& each) {
        if (each.session() == session)
            Meters::remove(handle);
    });
}

} // namespace tutti::mpi::tool
