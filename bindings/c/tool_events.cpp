#include "c/tool_events.hpp"

#include "c/info.hpp"
#include "c/tool.hpp"
#include "engine/call.hpp"

#include <chrono>
#include <cstring>

namespace tutti::c {
namespace {

struct EventType {
    std::string_view name;
    std::string_view description;
};

/// In the order of tool::Event.
constexpr std::array event_types{
    EventType{"tutti_communicator_created", "The program is given a new communicator."},
    EventType{"tutti_communicator_freed", "The program frees or disconnects a communicator."},
};

/// Every event has these elements, each an MPI_COUNT.
constexpr std::array<std::string_view, 3> element_names{"id", "size", "rank"};

struct Instance {
    std::array<Count, element_names.size()> elements;
    Count timestamp;
};

/// From the least that a callback may promise to the most.
constexpr std::array safeties{MPI_T_CB_REQUIRE_NONE, MPI_T_CB_REQUIRE_MPI_RESTRICTED, MPI_T_CB_REQUIRE_THREAD_SAFE,
                              MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};

std::size_t place_of(MPI_T_cb_safety safety) {
    const auto* found = std::find(safeties.begin(), safeties.end(), safety);
    if (found == safeties.end())
        tool::refuse(MPI_T_ERR_INVALID);
    return found - safeties.begin();
}

/// What a callback must promise to be called now.
MPI_T_cb_safety needed_safety() {
    return engine::Call::has_concurrent_callers() ? MPI_T_CB_REQUIRE_THREAD_SAFE : MPI_T_CB_REQUIRE_NONE;
}

struct Callback {
    MPI_T_event_cb_function* function = nullptr;
    void* state = nullptr;
};

/// It is shared with the callbacks that are running, since the tool's free callback must follow the last of them.
struct Registration final : RefCounted {
    explicit Registration(tool::Event event) : event(event) {}
    ~Registration() override {
        if (on_free) {
            const engine::Unlocked outside;
            on_free(handle, needed_safety(), free_state);
        }
    }

    tool::Event event;
    MPI_T_event_registration handle = nullptr;
    std::array<Callback, safeties.size()> callbacks;
    Count dropped = 0;
    MPI_T_event_dropped_cb_function* on_dropped = nullptr;
    MPI_T_event_free_cb_function* on_free = nullptr;
    void* free_state = nullptr;
};

using Registrations = tool::Handles<Ref<Registration>, MPI_T_event_registration>;
using Instances = tool::Handles<Instance, MPI_T_event_instance>;

using SourceTime = std::chrono::nanoseconds;
constexpr std::array<std::string_view, 1> sources{"tutti_clock"};

Count source_time() {
    return SourceTime(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// An event for which no callback is safe enough is dropped, and reported before the next that is not.
void deliver(Registration& to, const Instance& instance) {
    const MPI_T_cb_safety safety = needed_safety();
    const auto is_set = [](const Callback& each) { return each.function != nullptr; };
    const auto* chosen = std::find_if(to.callbacks.begin() + place_of(safety), to.callbacks.end(), is_set);
    if (chosen == to.callbacks.end()) {
        to.dropped += std::any_of(to.callbacks.begin(), to.callbacks.end(), is_set) ? 1 : 0;
        return;
    }
    const Callback callback = *chosen;
    auto* const on_dropped = to.on_dropped;
    const Count dropped = std::exchange(to.dropped, 0);
    MPI_T_event_instance handle = Instances::add(instance);
    {
        const engine::Unlocked outside;
        if (dropped > 0 && on_dropped)
            on_dropped(dropped, to.handle, 0, safety, callback.state);
        callback.function(handle, to.handle, safety, callback.state);
    }
    Instances::remove(handle);
}

/// No hint means anything for events, so they are only checked.
int ignore_hints(MPI_T_event_registration registration, MPI_T_cb_safety safety, MPI_Info info) {
    return tool::call([&] {
        Registrations::at(registration);
        place_of(safety);
        hints(info);
    });
}

int give_no_hints(MPI_T_event_registration registration, MPI_T_cb_safety safety, MPI_Info* info) {
    const int code = ignore_hints(registration, safety, MPI_INFO_NULL);
    return code == MPI_SUCCESS ? tool::call([&] { give_info(info, {}); }) : code;
}

} // namespace

constinit const tool::Enumeration tool::event_elements{"tutti_communicator_event", element_names};

void tool::announce(Event event, const mpi::Communicator& subject) {
    Registrations::for_each([&](MPI_T_event_registration /*handle*/, const Ref<Registration>& each) {
        if (const Ref<Registration> alive(each.get()); alive->event == event)
            deliver(*alive, {{static_cast<Count>(subject.id()), subject.size(), subject.rank()}, source_time()});
    });
}

int tool::count_events() {
    return event_types.size();
}

void tool::free_event_handles() {
    Registrations::clear();
}

int T_source_get_num(int* count) {
    return tool::give_count(count, sources.size());
}

int T_source_get_info(int index, char* name, int* name_length, char* description, int* description_length,
                      MPI_T_source_order* order, Count* ticks_per_second, Count* most_ticks, MPI_Info* info) {
    return tool::call([&] {
        tool::give(name, name_length, tool::row(sources, index));
        tool::give(description, description_length, "The node's monotonic clock, which MPI_Wtime reads too.");
        // Callbacks run outside the lock, so those of two threads may overtake each other.
        tool::give(order, MPI_T_SOURCE_UNORDERED);
        tool::give(ticks_per_second, SourceTime::period::den);
        tool::give(most_ticks, SourceTime::max().count());
        if (info)
            give_info(info, {});
    });
}

int T_source_get_timestamp(int index, Count* timestamp) {
    return tool::call([&] {
        tool::row(sources, index);
        required(timestamp, "timestamp") = source_time();
    });
}

int T_event_get_num(int* count) {
    return tool::give_count(count, event_types.size());
}

int T_event_get_index(const char* name, int* index) {
    return tool::give_index(event_types, name, index,
                            [](const EventType& each, auto wanted) { return each.name == wanted; });
}

int T_event_get_info(int index, char* name, int* name_length, int* verbosity, MPI_Datatype* types, Count* displacements,
                     int* count, MPI_T_enum* enumeration, MPI_Info* info, char* description, int* description_length,
                     int* binding) {
    return tool::call([&] {
        const EventType& type = tool::row(event_types, index);
        tool::give(name, name_length, type.name);
        tool::give(description, description_length, type.description);
        tool::give(verbosity, MPI_T_VERBOSITY_USER_BASIC);
        tool::give(enumeration, tool::handle_of(tool::event_elements));
        tool::give(binding, MPI_T_BIND_NO_OBJECT);
        for (int element = 0; count && element < std::min<int>(*count, element_names.size()); ++element) {
            tool::give(types ? types + element : nullptr, MPI_COUNT);
            tool::give(displacements ? displacements + element : nullptr, element * sizeof(Count));
        }
        tool::give(count, element_names.size());
        if (info)
            give_info(info, {});
    });
}

int T_event_handle_alloc(int index, void* /*object*/, MPI_Info info, MPI_T_event_registration* handle) {
    return tool::call([&] {
        tool::row(event_types, index);
        hints(info);
        required(handle, "event_registration");
        const auto made = make_ref<Registration>(static_cast<tool::Event>(index));
        *handle = made->handle = Registrations::add(made);
    });
}

int T_event_handle_free(MPI_T_event_registration handle, void* state, MPI_T_event_free_cb_function* on_free) {
    return tool::call([&] {
        const Ref<Registration> ending = Registrations::at(handle);
        ending->on_free = on_free;
        ending->free_state = state;
        Registrations::remove(handle);
    });
}

int T_event_register_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety, MPI_Info info, void* state,
                              MPI_T_event_cb_function* function) {
    return tool::call([&] {
        hints(info);
        Registrations::at(handle)->callbacks.at(place_of(safety)) = {function, state};
    });
}

int T_event_set_dropped_handler(MPI_T_event_registration handle, MPI_T_event_dropped_cb_function* on_dropped) {
    return tool::call([&] { Registrations::at(handle)->on_dropped = on_dropped; });
}

int T_event_handle_set_info(MPI_T_event_registration handle, MPI_Info info) {
    return ignore_hints(handle, MPI_T_CB_REQUIRE_NONE, info);
}

int T_event_handle_get_info(MPI_T_event_registration handle, MPI_Info* info) {
    return give_no_hints(handle, MPI_T_CB_REQUIRE_NONE, info);
}

int T_event_callback_set_info(MPI_T_event_registration handle, MPI_T_cb_safety safety, MPI_Info info) {
    return ignore_hints(handle, safety, info);
}

int T_event_callback_get_info(MPI_T_event_registration handle, MPI_T_cb_safety safety, MPI_Info* info) {
    return give_no_hints(handle, safety, info);
}

int T_event_read(MPI_T_event_instance instance, int element, void* value) {
    return tool::call(
        [&] { required(static_cast<Count*>(value), "buffer") = tool::row(Instances::at(instance).elements, element); });
}

int T_event_copy(MPI_T_event_instance instance, void* values) {
    return tool::call([&] {
        const auto& elements = Instances::at(instance).elements;
        std::memcpy(&required(static_cast<char*>(values), "buffer"), elements.data(), sizeof elements);
    });
}

int T_event_get_timestamp(MPI_T_event_instance instance, Count* timestamp) {
    return tool::call([&] { required(timestamp, "event_timestamp") = Instances::at(instance).timestamp; });
}

int T_event_get_source(MPI_T_event_instance instance, int* source) {
    return tool::call([&] {
        Instances::at(instance);
        required(source, "source_index") = 0;
    });
}

} // namespace tutti::c
