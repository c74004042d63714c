#pragma once

#include <utility>

namespace tutti::engine {

/// Is told when an activity finishes. That can be in the midst of reading a packet, so it must not send or wait.
class Observer {
public:
    virtual void finished() = 0;

protected:
    ~Observer() = default;
};

/// Something that progress carries on: a send, a receive, a routine. Once begun, it must live until it is done.
class Activity {
public:
    Activity() = default;
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;

    bool is_done() const { return done_; }
    /// There is one observer at most, and it is told once.
    void observe(Observer& observer) { observer_ = &observer; }

    void begin() { done_ = false; }
    /// The observer may destroy the activity, so this is the last thing to do with it.
    void finish() {
        done_ = true;
        if (observer_)
            std::exchange(observer_, nullptr)->finished();
    }

private:
    Observer* observer_ = nullptr;
    bool done_ = true;
};

} // namespace tutti::engine
