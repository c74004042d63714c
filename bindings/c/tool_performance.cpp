#include "c/tool.hpp"
#include "engine/counters.hpp"
#include "engine/flow_control.hpp"

namespace tutti::c {
namespace {

struct Variable {
    std::string_view name;
    int variable_class;
    Count (*read)();
    std::string_view description;

    /// The others count, and each handle counts for itself.
    bool is_level() const { return variable_class == MPI_T_PVAR_CLASS_LEVEL; }
};

template <Count engine::Counters::*Field>
Count counter() {
    return engine::counters.*Field;
}

constexpr std::array variables{
    Variable{"tutti_messages_sent", MPI_T_PVAR_CLASS_COUNTER, counter<&engine::Counters::messages_sent>,
             "Messages sent, among them those inside collective calls."},
    Variable{"tutti_messages_announced", MPI_T_PVAR_CLASS_COUNTER, counter<&engine::Counters::messages_announced>,
             "Messages sent whose data had to wait for the receive."},
    Variable{"tutti_messages_unexpected", MPI_T_PVAR_CLASS_COUNTER, counter<&engine::Counters::messages_unexpected>,
             "Messages that were read before their receive was posted."},
    Variable{"tutti_unexpected_bytes", MPI_T_PVAR_CLASS_LEVEL, engine::flow_control::held_bytes,
             "The bytes of early messages that count against TUTTI_UNEXPECTED_LIMIT now."},
    Variable{"tutti_sleeps", MPI_T_PVAR_CLASS_COUNTER, counter<&engine::Counters::sleeps>,
             "Times that a wait has put its thread to sleep."},
};

/// What a handle names.
class Meter {
public:
    Meter(const Variable& variable, MPI_T_pvar_session session) : variable_(&variable), session_(session) {}

    MPI_T_pvar_session session() const { return session_; }
    bool is_level() const { return variable_->is_level(); }

    Count read() const { return offset_ + (is_running_ || is_level() ? variable_->read() : 0); }
    void write(Count value) { offset_ += value - read(); }
    void set_running(bool is_running) {
        const Count value = read();
        is_running_ = is_running;
        write(value);
    }

private:
    const Variable* variable_;
    MPI_T_pvar_session session_;
    Count offset_ = 0;
    bool is_running_ = false;
};

struct MeterSession {};

using MeterSessions = tool::Handles<MeterSession, MPI_T_pvar_session, MPI_T_ERR_INVALID_SESSION>;
using Meters = tool::Handles<Meter, MPI_T_pvar_handle>;

Meter& meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    MeterSessions::at(session);
    if (Meters::at(handle).session() != session)
        tool::refuse(MPI_T_ERR_INVALID_HANDLE);
    return Meters::at(handle);
}

/// A level can only be read, so it gets the code `refusal`.
Meter& counting_meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle, int refusal) {
    if (meter(session, handle).is_level())
        tool::refuse(refusal);
    return meter(session, handle);
}

/// The whole of a call that also takes MPI_T_PVAR_ALL_HANDLES.
int change_meters(MPI_T_pvar_session session, MPI_T_pvar_handle handle, int refusal, void change(Meter&)) {
    return tool::call([&] {
        if (handle != MPI_T_PVAR_ALL_HANDLES)
            return change(counting_meter(session, handle, refusal));
        MeterSessions::at(session);
        Meters::for_each([&](MPI_T_pvar_handle /*handle*/, Meter& each) {
            if (each.session() == session && !each.is_level())
                change(each);
        });
    });
}

void store_reading(const Meter& from, void* to) {
    required(static_cast<unsigned long long*>(to), "buf") = from.read();
}

} // namespace

int tool::count_performance_variables() {
    return variables.size();
}

void tool::free_performance_handles() {
    Meters::clear();
    MeterSessions::clear();
}

int T_pvar_get_num(int* count) {
    return tool::give_count(count, variables.size());
}

int T_pvar_get_index(const char* name, int variable_class, int* index) {
    return tool::give_index(variables, name, index, [&](const Variable& each, auto wanted) {
        return each.name == wanted && each.variable_class == variable_class;
    });
}

int T_pvar_get_info(int index, char* name, int* name_length, int* verbosity, int* variable_class, MPI_Datatype* type,
                    MPI_T_enum* enumeration, char* description, int* description_length, int* binding,
                    int* is_read_only, int* is_continuous, int* is_atomic) {
    return tool::call([&] {
        const Variable& variable = tool::row(variables, index);
        tool::give(name, name_length, variable.name);
        tool::give(description, description_length, variable.description);
        tool::give(verbosity, MPI_T_VERBOSITY_USER_BASIC);
        tool::give(variable_class, variable.variable_class);
        tool::give(type, MPI_UNSIGNED_LONG_LONG);
        tool::give(enumeration, MPI_T_ENUM_NULL);
        tool::give(binding, MPI_T_BIND_NO_OBJECT);
        tool::give(is_read_only, variable.is_level());
        tool::give(is_continuous, variable.is_level());
        tool::give(is_atomic, !variable.is_level());
    });
}

int T_pvar_session_create(MPI_T_pvar_session* session) {
    return tool::call([&] {
        required(session, "pe_session");
        *session = MeterSessions::add({});
    });
}

int T_pvar_session_free(MPI_T_pvar_session* session) {
    return tool::call([&] {
        MeterSessions::remove(required(session, "pe_session"));
        Meters::for_each([&](MPI_T_pvar_handle handle, Meter& each) {
            if (each.session() == *session)
                Meters::remove(handle);
        });
        *session = MPI_T_PVAR_SESSION_NULL;
    });
}

int T_pvar_handle_alloc(MPI_T_pvar_session session, int index, void* /*object*/, MPI_T_pvar_handle* handle,
                        int* count) {
    return tool::call([&] {
        MeterSessions::at(session);
        required(handle, "handle");
        required(count, "count") = 1;
        *handle = Meters::add({tool::row(variables, index), session});
    });
}

int T_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle* handle) {
    return tool::call([&] {
        meter(session, required(handle, "handle"));
        Meters::remove(std::exchange(*handle, MPI_T_PVAR_HANDLE_NULL));
    });
}

int T_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return change_meters(session, handle, MPI_T_ERR_PVAR_NO_STARTSTOP, [](Meter& each) { each.set_running(true); });
}

int T_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return change_meters(session, handle, MPI_T_ERR_PVAR_NO_STARTSTOP, [](Meter& each) { each.set_running(false); });
}

int T_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return change_meters(session, handle, MPI_T_ERR_PVAR_NO_WRITE, [](Meter& each) { each.write(0); });
}

int T_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value) {
    return tool::call([&] { store_reading(meter(session, handle), value); });
}

int T_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void* value) {
    return tool::call([&] {
        counting_meter(session, handle, MPI_T_ERR_PVAR_NO_WRITE)
            .write(required(static_cast<const long long*>(value), "buf"));
    });
}

int T_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value) {
    return tool::call([&] {
        Meter& counting = counting_meter(session, handle, MPI_T_ERR_PVAR_NO_WRITE);
        store_reading(counting, value);
        counting.write(0);
    });
}

} // namespace tutti::c
