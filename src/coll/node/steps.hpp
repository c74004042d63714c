#pragma once

#include "coll/node/node_segment.hpp"

// An algorithm on a node segment is a number of steps, and what a member does in each:
//
//   count           the same in every member
//   write(step)     fills this member's cell, before it arrives
//   close(step)     optional; only the last to arrive does it, if arrivals are counted, before the others are let go
//   overlap(step)   optional; work of its own, while its arrival travels to the others and theirs to it
//   read(step)      once all have arrived
namespace tutti::coll {

template <typename Steps>
[[gnu::always_inline]] inline void begin_step(NodeSegment& segment, Team& team, Steps& steps, Count step) {
    steps.write(step);
    [[maybe_unused]] const bool is_last = segment.arrive(team);
    if constexpr (requires { steps.close(step); }) {
        if (is_last)
            steps.close(step);
    }
    segment.release_if_last();
    if constexpr (requires { steps.overlap(step); })
        steps.overlap(step);
}

template <typename Steps>
[[gnu::noinline]] engine::Task take_steps_as_task(NodeSegment& segment, Team& team, Steps steps) {
    for (Count step = 0; step < steps.count; ++step) {
        begin_step(segment, team, steps, step);
        if (!segment.is_step_complete()) {
            segment.note_wait();
            co_await engine::until([&] { return segment.is_wait_over(team); });
        }
        segment.end_step(team);
        steps.read(step);
    }
}

/// A coroutine would add a fifth to the instructions of a small blocking call, so that takes its steps at once.
template <typename Steps>
[[gnu::always_inline]] inline engine::Task take_steps(NodeSegment& segment, Team& team, Steps steps) {
    if (!team.may_block())
        return take_steps_as_task(segment, team, std::move(steps));
    for (Count step = 0; step < steps.count; ++step) {
        begin_step(segment, team, steps, step);
        segment.wait(team);
        steps.read(step);
    }
    return {};
}

} // namespace tutti::coll
