#pragma once

#include "mpi/comm/communicator.hpp"

#include <functional>

// How groups that were started apart meet at a port.
namespace tutti::mpi {

/// Returns its name.
std::string open_port();
/// Those who call or accept at the port get an error.
void close_port(std::string_view name);
void close_all_ports();

struct Appointment {
    std::string_view port;
    /// The key `timeout` counts.
    const Hints& hints;
};

/// Only the root calls it, since only there do the arguments count. If it throws, so does the whole group.
using FindAppointment = std::function<Appointment()>;

/// Collective. The port must be one that the root has opened.
Ref<Communicator> accept(Communicator& on, int root, const FindAppointment& find_appointment);
Ref<Communicator> connect(Communicator& on, int root, const FindAppointment& find_appointment);

} // namespace tutti::mpi
