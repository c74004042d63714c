#pragma once

#include "base/intrusive_list.hpp"
#include "engine/progress/activity.hpp"

namespace tutti::engine {

/// Has tasks use something one at a time, in the order in which they asked.
class Turns {
public:
    /// It is done once those before it have been destroyed.
    class Turn : public Activity {
    public:
        explicit Turn(Turns& all) : all_(all) {
            if (!all.empty())
                begin();
            all.line_.push_back(*this);
        }
        ~Turn() {
            all_.line_.erase(*this);
            if (Turn* next = all_.line_.front())
                next->finish();
        }

        ListLink<Turn> link;

    private:
        Turns& all_;
    };

    bool empty() const { return line_.empty(); }

private:
    IntrusiveList<Turn, &Turn::link> line_;
};

} // namespace tutti::engine
