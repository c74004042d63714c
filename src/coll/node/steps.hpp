#pragma once

#include "coll/node/node_segment.hpp"

// An algorithm on a node segment is a number of steps, and what a member does in each:
//
//   count           the same in every member
//   write(step)     fills this member's cell, before it arrives
//   merge(node)     optional; if arrivals are counted, the last to arrive at each node of the tree does it
//   close()         optional; likewise the last of all, before the others are let go
//   overlap(step)   optional; work of its own, while its arrival travels to the others and theirs to it
//   read(step)      once all have arrived
namespace tutti::coll {

template <typename Steps>
[[gnu::noinline]] void count_in(NodeSegment& segment, const Team& team, const Steps& steps) {
    using Tally = NodeSegment::Tally;
    Tally tally = Tally::incomplete;
    for (const FanInNode& node : segment.path()) {
        tally = segment.count_in(team, node);
        if (tally == Tally::incomplete)
            return;
        if constexpr (requires { steps.merge(node); }) {
            if (tally == Tally::unanimous)
                steps.merge(node);
        }
    }
    if constexpr (requires { steps.close(); }) {
        if (tally == Tally::unanimous)
            steps.close();
    }
    segment.release(team, tally);
}

template <typename Steps>
[[gnu::always_inline]] inline void begin_step(NodeSegment& segment, Team& team, Steps& steps, Count step) {
    steps.write(step);
    segment.arrive(team);
    if (segment.counts_arrivals())
        count_in(segment, team, steps);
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
