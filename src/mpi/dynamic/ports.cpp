#include "mpi/dynamic/ports.hpp"

#include "base/settings.hpp"
#include "mpi/comm/introduction.hpp"
#include "mpi/dynamic/meeting.hpp"
#include "runtime/dynamic/listener.hpp"
#include "runtime/dynamic/port.hpp"
#include "runtime/job.hpp"

#include <charconv>

namespace tutti::mpi {
namespace {

using runtime::Port;

/// A thread that accepts shares its port, since another may close it meanwhile.
using OpenPorts = std::map<std::string, std::shared_ptr<Port>, std::less<>>;

OpenPorts& open_ports() {
    static Immortal<OpenPorts> all;
    return *all;
}

OpenPorts::iterator find_port(std::string_view name) {
    const auto found = open_ports().find(name);
    if (found == open_ports().end())
        fail(ErrorClass::port, "'{}' is not a port that this process has open", name);
    return found;
}

os::Deadline deadline_in(const Hints& hints, std::string_view by_default) {
    const std::string_view text = hints.get("timeout").value_or(by_default);
    double seconds = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
    if (error != std::errc{} || end != text.end() || !(seconds >= 0))
        fail(ErrorClass::info_value, "the info key 'timeout' is '{}', but must be a number of seconds", text);
    constexpr double as_good_as_never = 1e9;
    if (seconds == 0 || seconds > as_good_as_never)
        return os::never;
    return os::Clock::now() + std::chrono::ceil<os::Clock::duration>(std::chrono::duration<double>(seconds));
}

std::string await_caller(const Appointment& appointment, const std::string& answer) {
    const std::shared_ptr<Port> port = find_port(appointment.port)->second;
    runtime::Acceptance acceptance(*port, answer, deadline_in(appointment.hints, "0"));
    return *engine::wait_on_descriptor([&](os::Deadline until) { return acceptance.test(until); });
}

std::string await_answer(const Appointment& appointment, const std::string& greeting) {
    // A call that nobody accepts must time out in the end (MPI 5.0, section 11.9.3).
    const os::Deadline deadline = deadline_in(appointment.hints, std::to_string(settings().connect_timeout));
    runtime::Call call(runtime::Job::current(), appointment.port, greeting, deadline);
    return *engine::wait_on_descriptor([&](os::Deadline until) { return call.test(until); });
}

Ref<Communicator> meet(Communicator& on, int root, const FindAppointment& find_appointment,
                       std::string (*swap)(const Appointment&, const std::string&)) {
    const auto meet_other_root = [&] {
        runtime::open_own_listener(runtime::Job::current());
        return swap_introductions(*on.local(), [&](const std::string& ours) { return swap(find_appointment(), ours); });
    };
    return join_introduced(on, ask_root(on, root, meet_other_root));
}

} // namespace

std::string open_port() {
    const auto port = std::make_shared<Port>(runtime::Job::current());
    return open_ports().emplace(port->name(), port).first->first;
}

void close_port(std::string_view name) {
    open_ports().extract(find_port(name)).mapped()->close();
}

void close_all_ports() {
    open_ports().clear();
}

Ref<Communicator> accept(Communicator& on, int root, const FindAppointment& find_appointment) {
    return meet(on, root, find_appointment, await_caller);
}

Ref<Communicator> connect(Communicator& on, int root, const FindAppointment& find_appointment) {
    return meet(on, root, find_appointment, await_answer);
}

} // namespace tutti::mpi
