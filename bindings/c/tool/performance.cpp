#include "mpi/tool/performance.hpp"
#include "c/tool/tool.hpp"

namespace tutti::c {
namespace {

using tool::Meter;
using tool::Refusal;

int class_of(const tool::PerformanceVariable& variable) {
    return variable.is_level ? MPI_T_PVAR_CLASS_LEVEL : MPI_T_PVAR_CLASS_COUNTER;
}

Meter& meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return Meter::in(tool::bits(session), tool::bits(handle));
}

Meter& counting_meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle, Refusal refusal) {
    return Meter::counting_in(tool::bits(session), tool::bits(handle), refusal);
}

/// The whole of a call that also takes MPI_T_PVAR_ALL_HANDLES.
int change_meters(MPI_T_pvar_session session, MPI_T_pvar_handle handle, Refusal refusal, void change(Meter&)) {
    return tool::call([&] {
        if (handle == MPI_T_PVAR_ALL_HANDLES)
            Meter::for_each_counting_in(tool::bits(session), change);
        else
            change(counting_meter(session, handle, refusal));
    });
}

void store_reading(const Meter& from, void* to) {
    required(static_cast<unsigned long long*>(to), "buf") = from.read();
}

} // namespace

int T_pvar_get_num(int* count) {
    return tool::give_count(count, tool::performance_variables().size());
}

int T_pvar_get_index(const char* name, int variable_class, int* index) {
    return tool::give_index(tool::performance_variables(), name, index,
                            [&](const tool::PerformanceVariable& each, auto wanted) {
                                return each.name == wanted && class_of(each) == variable_class;
                            });
}

int T_pvar_get_info(int index, char* name, int* name_length, int* verbosity, int* variable_class, MPI_Datatype* type,
                    MPI_T_enum* enumeration, char* description, int* description_length, int* binding,
                    int* is_read_only, int* is_continuous, int* is_atomic) {
    return tool::call([&] {
        const tool::PerformanceVariable& variable = tool::row(tool::performance_variables(), index);
        tool::give(name, name_length, variable.name);
        tool::give(description, description_length, variable.description);
        tool::give(verbosity, MPI_T_VERBOSITY_USER_BASIC);
        tool::give(variable_class, class_of(variable));
        tool::give(type, MPI_UNSIGNED_LONG_LONG);
        tool::give(enumeration, MPI_T_ENUM_NULL);
        tool::give(binding, MPI_T_BIND_NO_OBJECT);
        tool::give(is_read_only, variable.is_level);
        tool::give(is_continuous, variable.is_level);
        tool::give(is_atomic, !variable.is_level);
    });
}

int T_pvar_session_create(MPI_T_pvar_session* session) {
    return tool::call([&] {
        required(session, "pe_session");
        tool::give_handle(*session, tool::Sessions::add({}));
    });
}

int T_pvar_session_free(MPI_T_pvar_session* session) {
    return tool::call([&] {
        tool::free_session(tool::bits(required(session, "pe_session")));
        *session = MPI_T_PVAR_SESSION_NULL;
    });
}

int T_pvar_handle_alloc(MPI_T_pvar_session session, int index, void* /*object*/, MPI_T_pvar_handle* handle,
                        int* count) {
    return tool::call([&] {
        tool::Sessions::at(tool::bits(session));
        required(handle, "handle");
        required(count, "count") = 1;
        tool::give_handle(*handle,
                          tool::Meters::add({tool::row(tool::performance_variables(), index), tool::bits(session)}));
    });
}

int T_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle* handle) {
    return tool::call([&] {
        meter(session, required(handle, "handle"));
        tool::Meters::remove(tool::bits(std::exchange(*handle, MPI_T_PVAR_HANDLE_NULL)));
    });
}

int T_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return change_meters(session, handle, Refusal::pvar_no_startstop, [](Meter& each) { each.set_running(true); });
}

int T_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return change_meters(session, handle, Refusal::pvar_no_startstop, [](Meter& each) { each.set_running(false); });
}

int T_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return change_meters(session, handle, Refusal::pvar_no_write, [](Meter& each) { each.write(0); });
}

int T_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value) {
    return tool::call([&] { store_reading(meter(session, handle), value); });
}

int T_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void* value) {
    return tool::call([&] {
        counting_meter(session, handle, Refusal::pvar_no_write)
            .write(required(static_cast<const long long*>(value), "buf"));
    });
}

int T_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value) {
    return tool::call([&] {
        Meter& counting = counting_meter(session, handle, Refusal::pvar_no_write);
        store_reading(counting, value);
        counting.write(0);
    });
}

} // namespace tutti::c
