#include "mpi/tool/events.hpp"
#include "c/info.hpp"
#include "c/tool/tool.hpp"

#include <cstring>

namespace tutti::c {
namespace {

using tool::element_names, tool::event_types, tool::Registration, tool::Safety, tool::SourceTime;

constexpr std::array<std::string_view, 1> sources{"tutti_clock"};

/// In the order of Safety.
constexpr std::array safeties{MPI_T_CB_REQUIRE_NONE, MPI_T_CB_REQUIRE_MPI_RESTRICTED, MPI_T_CB_REQUIRE_THREAD_SAFE,
                              MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};

std::size_t place_of(MPI_T_cb_safety safety) {
    const auto* found = std::find(safeties.begin(), safeties.end(), safety);
    if (found == safeties.end())
        throw tool::Refused(tool::Refusal::invalid);
    return found - safeties.begin();
}

MPI_T_cb_safety abi_safety(Safety safety) {
    return safeties.at(static_cast<std::size_t>(safety));
}

Registration& registration_at(MPI_T_event_registration handle) {
    return *tool::Registrations::at(tool::bits(handle));
}

const tool::EventInstance& instance_at(MPI_T_event_instance handle) {
    return tool::EventInstances::at(tool::bits(handle));
}

/// No hint means anything for events, so they are only checked.
int ignore_hints(MPI_T_event_registration registration, MPI_T_cb_safety safety, MPI_Info info) {
    return tool::call([&] {
        registration_at(registration);
        place_of(safety);
        hints(info);
    });
}

int give_no_hints(MPI_T_event_registration registration, MPI_T_cb_safety safety, MPI_Info* info) {
    const int code = ignore_hints(registration, safety, MPI_INFO_NULL);
    return code == MPI_SUCCESS ? tool::call([&] { give_info(info, {}); }) : code;
}

} // namespace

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
        required(timestamp, "timestamp") = tool::source_time();
    });
}

int T_event_get_num(int* count) {
    return tool::give_count(count, event_types.size());
}

int T_event_get_index(const char* name, int* index) {
    return tool::give_index(event_types, name, index,
                            [](const tool::EventType& each, auto wanted) { return each.name == wanted; });
}

int T_event_get_info(int index, char* name, int* name_length, int* verbosity, MPI_Datatype* types, Count* displacements,
                     int* count, MPI_T_enum* enumeration, MPI_Info* info, char* description, int* description_length,
                     int* binding) {
    return tool::call([&] {
        const tool::EventType& type = tool::row(event_types, index);
        tool::give(name, name_length, type.name);
        tool::give(description, description_length, type.description);
        tool::give(verbosity, MPI_T_VERBOSITY_USER_BASIC);
        tool::give(enumeration, tool::event_elements());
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
        tool::give_handle(*handle, tool::Registrations::add(make_ref<Registration>(static_cast<tool::Event>(index))));
    });
}

int T_event_handle_free(MPI_T_event_registration handle, void* state, MPI_T_event_free_cb_function* on_free) {
    return tool::call([&] {
        if (Registration& ending = registration_at(handle); on_free)
            ending.on_free = [=](Safety safety) { on_free(handle, abi_safety(safety), state); };
        tool::Registrations::remove(tool::bits(handle));
    });
}

int T_event_register_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety, MPI_Info info, void* state,
                              MPI_T_event_cb_function* function) {
    return tool::call([&] {
        hints(info);
        Registration::Callback& callback = registration_at(handle).callbacks.at(place_of(safety));
        callback = {{}, state};
        if (function)
            callback.function = [=](tool::Handle instance, Safety given, void* own_state) {
                function(reinterpret_cast<MPI_T_event_instance>(instance), handle, abi_safety(given), own_state);
            };
    });
}

int T_event_set_dropped_handler(MPI_T_event_registration handle, MPI_T_event_dropped_cb_function* on_dropped) {
    return tool::call([&] {
        auto& handler = registration_at(handle).on_dropped = nullptr;
        if (on_dropped)
            handler = [=](Count dropped, Safety safety, void* state) {
                on_dropped(dropped, handle, 0, abi_safety(safety), state);
            };
    });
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
        [&] { required(static_cast<Count*>(value), "buffer") = tool::row(instance_at(instance).elements, element); });
}

int T_event_copy(MPI_T_event_instance instance, void* values) {
    return tool::call([&] {
        const auto& elements = instance_at(instance).elements;
        std::memcpy(&required(static_cast<char*>(values), "buffer"), elements.data(), sizeof elements);
    });
}

int T_event_get_timestamp(MPI_T_event_instance instance, Count* timestamp) {
    return tool::call([&] { required(timestamp, "event_timestamp") = instance_at(instance).timestamp; });
}

int T_event_get_source(MPI_T_event_instance instance, int* source) {
    return tool::call([&] {
        instance_at(instance);
        required(source, "source_index") = 0;
    });
}

} // namespace tutti::c
