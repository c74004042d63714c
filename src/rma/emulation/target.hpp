#pragma once

#include "engine/process_set.hpp"
#include "rma/emulation/target_handler.hpp"

#include <list>

namespace tutti::rma {

/// A target's end of the emulation: starts a handler for each origin that says hello.
class Target {
public:
    Target(const Home& home, engine::Context& context, const engine::ProcessSet& members);
    /// Every origin must have had all its replies.
    ~Target();

private:
    engine::Task greet(const Home& home, engine::Context& context, const engine::ProcessSet& members);

    std::list<TargetHandler> handlers_;
    engine::Receive hello_;
    engine::Routine routine_;
};

} // namespace tutti::rma
