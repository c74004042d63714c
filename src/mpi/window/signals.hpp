#pragma once

#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"

#include <list>

namespace tutti::mpi {

/// A batch of empty messages, in and out, by which post, start, complete and wait meet.
class Signals {
public:
    void send(engine::MatchQueues& to, int tag) {
        if (!engine::try_send_at_once(to, tag, {}))
            sends_.emplace_back().start(to, tag, {});
    }
    void expect(engine::MatchQueues& from, int tag) { receives_.emplace_back().start(from, tag, {}); }

    bool are_done() { return drop_done(sends_) && drop_done(receives_); }

private:
    template <typename Activity>
    static bool drop_done(std::list<Activity>& activities) {
        while (!activities.empty() && activities.front().is_done())
            activities.pop_front();
        return activities.empty();
    }

    std::list<engine::Send> sends_;
    std::list<engine::Receive> receives_;
};

} // namespace tutti::mpi
