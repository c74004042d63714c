#include "mpi/tool/events.hpp"

#include "engine/progress/call.hpp"

#include <algorithm>

namespace tutti::mpi::tool {
namespace {

/// What a callback must promise to be called now.
Safety needed_safety() {
    return engine::Call::has_concurrent_callers() ? Safety::thread_safe : Safety::none;
}

/// Calls the least restricted callback that is safe here. If all are unsafe, the event counts as dropped.
void deliver(Registration& to, const EventInstance& instance) {
    const Safety safety = needed_safety();
    const auto is_set = [](const Registration::Callback& each) { return each.function != nullptr; };
    const auto* chosen = std::find_if(to.callbacks.begin() + static_cast<int>(safety), to.callbacks.end(), is_set);
    if (chosen == to.callbacks.end()) {
        to.dropped += std::ranges::any_of(to.callbacks, is_set) ? 1 : 0;
        return;
    }
    const Registration::Callback callback = *chosen;
    const auto on_dropped = to.on_dropped;
    const Count dropped = std::exchange(to.dropped, 0);
    const Handle handle = EventInstances::add(instance);
    {
        const engine::Unlocked outside;
        if (dropped > 0 && on_dropped)
            on_dropped(dropped, safety, callback.state);
        callback.function(handle, safety, callback.state);
    }
    EventInstances::remove(handle);
}

} // namespace

Count source_time() {
    return SourceTime(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Registration::~Registration() {
    if (on_free) {
        const engine::Unlocked outside;
        on_free(needed_safety());
    }
}

void raise_event(Event event, const Communicator& subject) {
    Registrations::for_each([&](Handle /*handle*/, const Ref<Registration>& each) {
        if (const Ref<Registration> alive(each.get()); alive->event == event)
            deliver(*alive, {{static_cast<Count>(subject.id()), subject.size(), subject.rank()}, source_time()});
    });
}

} // namespace tutti::mpi::tool
