#include "mpi/tool/performance.hpp"

#include "engine/counters.hpp"
#include "engine/protocol/flow_control.hpp"

#include <array>

namespace tutti::mpi::tool {
namespace {

template <Count engine::Counters::*Field>
Count counter() {
    return engine::counters.*Field;
}

constexpr std::array variables{
    PerformanceVariable{"tutti_messages_sent", false, counter<&engine::Counters::messages_sent>,
                        "Messages sent, among them those inside collective calls."},
    PerformanceVariable{"tutti_messages_announced", false, counter<&engine::Counters::messages_announced>,
                        "Messages sent whose data had to wait for the receive."},
    PerformanceVariable{"tutti_messages_unexpected", false, counter<&engine::Counters::messages_unexpected>,
                        "Messages that were read before their receive was posted."},
    PerformanceVariable{"tutti_unexpected_bytes", true, engine::flow_control::held_bytes,
                        "The bytes of unexpected messages that count against TUTTI_UNEXPECTED_LIMIT now."},
    PerformanceVariable{"tutti_sleeps", false, counter<&engine::Counters::sleeps>,
                        "Times that a wait has put its thread to sleep."},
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
