#pragma once

#include "mpi/comm/communicator.hpp"
#include "mpi/tool/handles.hpp"

#include <chrono>
#include <functional>

namespace tutti::mpi::tool {

enum class Event : std::uint8_t { communicator_created, communicator_freed };

struct EventType {
    std::string_view name;
    std::string_view description;
};

/// In the order of Event.
inline constexpr std::array event_types{
    EventType{"tutti_communicator_created", "The program is given a new communicator."},
    EventType{"tutti_communicator_freed", "The program frees or disconnects a communicator."},
};

/// Every event has these elements, each a Count.
inline constexpr std::array<std::string_view, 3> element_names{"id", "size", "rank"};

struct EventInstance {
    std::array<Count, element_names.size()> elements;
    Count timestamp;
};

using SourceTime = std::chrono::nanoseconds;
Count source_time();

/// From the least that a callback may promise to the most.
enum class Safety : std::uint8_t { none, mpi_restricted, thread_safe, async_signal_safe };

/// It is shared with the callbacks that are running, since the tool's free callback must follow the last of them.
/// All of them run engine::Unlocked.
struct Registration final : RefCounted {
    struct Callback {
        std::function<void(Handle instance, Safety safety, void* state)> function;
        void* state = nullptr;
    };

    explicit Registration(Event event) : event(event) {}
    ~Registration() override;

    Event event;
    /// One for each Safety.
    std::array<Callback, 4> callbacks;
    Count dropped = 0;
    std::function<void(Count dropped, Safety safety, void* state)> on_dropped;
    std::function<void(Safety safety)> on_free;
};

using Registrations = Handles<Ref<Registration>>;
using EventInstances = Handles<EventInstance>;

/// Runs the callbacks that tools have registered.
void raise_event(Event event, const Communicator& subject);

} // namespace tutti::mpi::tool
