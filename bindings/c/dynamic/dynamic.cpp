#include "c/comm/communicator.hpp"
#include "mpi/dynamic/join.hpp"
#include "mpi/dynamic/ports.hpp"
#include "mpi/dynamic/spawn.hpp"
#include "mpi/world.hpp"
#include "runtime/dynamic/names.hpp"
#include "runtime/dynamic/spawn.hpp"
#include "runtime/job.hpp"

namespace tutti::c {
namespace {

runtime::SpawnItem spawn_item(const char* command, char** arguments, int max_count, MPI_Info info) {
    runtime::SpawnItem item{std::string(text(command, "command")), {}, max_count, {}};
    for (; arguments && *arguments; ++arguments)
        item.arguments.emplace_back(*arguments);
    for (const mpi::Hints::Entry& entry : hints(info).entries())
        item.info.emplace_back(entry.key, entry.value);
    return item;
}

int spawn(int root, MPI_Comm comm, MPI_Comm* result, int* codes, const mpi::ListPrograms& list_programs) {
    return derive_communicator(comm, result, [&](Communicator& on) {
        std::vector<ErrorClass> errors;
        const auto give_codes = [&] {
            for (std::size_t each = 0; codes != MPI_ERRCODES_IGNORE && each < errors.size(); ++each)
                codes[each] = errors[each] == ErrorClass::success ? MPI_SUCCESS : MPI_ERR_SPAWN;
        };
        try {
            Ref<Communicator> children = mpi::spawn(on, root, list_programs, errors);
            give_codes();
            return children;
        } catch (const Error&) {
            give_codes();
            throw;
        }
    });
}

mpi::FindAppointment appointment(const char* port, MPI_Info info) {
    return [=] { return mpi::Appointment{text(port, "port_name"), hints(info)}; };
}

std::string_view port_within_limit(const char* port) {
    return text_within(port, MPI_MAX_PORT_NAME - 1, "port_name", ErrorClass::port);
}

/// No key of these calls' info means anything, but the handle must be good.
template <typename Body>
int ignoring_info(MPI_Info info, Body body) {
    return guarded([&] {
        hints(info);
        body();
    });
}

} // namespace

int Comm_spawn(const char* command, char** arguments, int max_count, MPI_Info info, int root, MPI_Comm comm,
               MPI_Comm* result, int* codes) {
    return spawn(root, comm, result, codes,
                 [&] { return std::vector{spawn_item(command, arguments, max_count, info)}; });
}

int Comm_spawn_multiple(int count, char** commands, char*** arguments, const int* max_counts, const MPI_Info* infos,
                        int root, MPI_Comm comm, MPI_Comm* result, int* codes) {
    return spawn(root, comm, result, codes, [&] {
        if (count < 1)
            fail(ErrorClass::arg, "count is {}, but must be positive", count);
        required(commands, "array_of_commands");
        required(max_counts, "array_of_maxprocs");
        required(infos, "array_of_info");
        std::vector<runtime::SpawnItem> items;
        items.reserve(count);
        for (int each = 0; each < count; ++each)
            items.push_back(
                spawn_item(commands[each], arguments ? arguments[each] : nullptr, max_counts[each], infos[each]));
        return items;
    });
}

int Comm_get_parent(MPI_Comm* parent) {
    return guarded([&] {
        const Communicator* found = mpi::parent_communicator();
        required(parent, "parent") = abi::handle_of<Kind::comm>(found ? found->index() : mpi::null_index);
    });
}

int Open_port(MPI_Info info, char* port) {
    return ignoring_info(info, [&] {
        required(port, "port_name");
        copy_text(mpi::open_port(), port, MPI_MAX_PORT_NAME);
    });
}

int Close_port(const char* port) {
    return guarded([&] { mpi::close_port(text(port, "port_name")); });
}

int Comm_accept(const char* port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* result) {
    return derive_communicator(comm, result,
                               [&](Communicator& on) { return mpi::accept(on, root, appointment(port, info)); });
}

int Comm_connect(const char* port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* result) {
    return derive_communicator(comm, result,
                               [&](Communicator& on) { return mpi::connect(on, root, appointment(port, info)); });
}

int Comm_join(int socket, MPI_Comm* result) {
    return guarded([&] {
        mpi::world::require_running();
        give_communicator(result, [&] { return mpi::join(object<Communicator>(MPI_COMM_SELF), socket); });
    });
}

int Publish_name(const char* service, MPI_Info info, const char* port) {
    return ignoring_info(info, [&] {
        runtime::publish_name(runtime::Job::current(), text(service, "service_name"), port_within_limit(port));
    });
}

int Unpublish_name(const char* service, MPI_Info info, const char* /*port*/) {
    return ignoring_info(info,
                         [&] { runtime::unpublish_name(runtime::Job::current(), text(service, "service_name")); });
}

int Lookup_name(const char* service, MPI_Info info, char* port) {
    return ignoring_info(info, [&] {
        const std::string found = runtime::look_up_name(runtime::Job::current(), text(service, "service_name"));
        copy_text(port_within_limit(found.c_str()), &required(port, "port_name"), MPI_MAX_PORT_NAME);
    });
}

} // namespace tutti::c
