#include "runtime/dynamic/names.hpp"

#include "base/wire.hpp"
#include "os/net/local_socket.hpp"
#include "runtime/dynamic/tunnel.hpp"
#include "runtime/job.hpp"

namespace tutti::runtime {
namespace {

using registry::Action;

std::optional<registry::Entry> find_name(registry::Proxy& launcher, JobId job, std::string_view service) {
    const std::string key = service_key(service);
    for (registry::Entry& entry : launcher.execute_one({Action::list, {{job, registry::any_rank}, key}}))
        if (entry.key.name == key)
            return std::move(entry);
    return {};
}

} // namespace

void publish_name(Job& job, std::string_view service, std::string_view port) {
    const Publication publication{std::string(service), std::string(port)};
    job.launcher().ask(registry::Verb::publish, wire::encode(publication)).wait();
}

void unpublish_name(Job& job, std::string_view service) {
    registry::Proxy& launcher = job.launcher();
    const auto entry = find_name(launcher, job.self().job, service);
    if (!entry)
        fail(ErrorClass::service, "this job has not published the name '{}'", service);
    launcher.execute_one({Action::erase, entry->key});
}

std::string look_up_name(Job& job, std::string_view service) {
    os::Descriptor socket = os::connect_locally(service_socket_name(service));
    if (!socket)
        socket = search_daemons(job.self().job, service_socket_name(service));
    if (socket) {
        try {
            registry::Proxy launcher(std::move(socket), {});
            if (auto entry = find_name(launcher, registry::any_job, service))
                return std::move(entry->value.data);
        } catch (const Error& error) {
            if (error.error_class() != ErrorClass::proc_aborted) // Otherwise the name has just gone with its job.
                throw;
        }
    }
    fail(ErrorClass::name, "nobody has published the name '{}'", service);
}

} // namespace tutti::runtime
