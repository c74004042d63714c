#include "runtime/dynamic/listener.hpp"

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "base/wire.hpp"
#include "os/net/dialler.hpp"
#include "registry/proxy.hpp"
#include "runtime/job.hpp"

#include <set>

namespace tutti::runtime {
namespace {

struct KnownListeners {
    std::mutex mutex;
    std::map<JobId, os::Contact> by_job;
    std::optional<os::Contact> own;
};

KnownListeners& known_listeners() {
    static Immortal<KnownListeners> known;
    return *known;
}

os::Contact ask_for_listener(Job& job) {
    registry::Proxy& launcher = job.launcher();
    if (settings().transports == "shm")
        return {};
    try {
        const std::string limits = wire::encode(os::ListeningLimits::from_settings());
        return wire::decode<os::Contact>(launcher.ask(registry::Verb::open_listener, limits).wait());
    } catch (const Error&) { // Jobs with a host in common meet all the same.
        return {};
    }
}

/// The job's own, or else all: a job that was spawned is behind the listener of its parent.
std::vector<os::Contact> listeners_to_try(JobId job) {
    KnownListeners& known = known_listeners();
    const std::lock_guard lock(known.mutex);
    if (const auto found = known.by_job.find(job); found != known.by_job.end())
        return {found->second};
    std::vector<os::Contact> all;
    all.reserve(known.by_job.size());
    for (const auto& [other, contact] : known.by_job)
        all.push_back(contact);
    return all;
}

} // namespace

os::Contact open_own_listener(Job& job) {
    KnownListeners& known = known_listeners();
    if (const std::lock_guard lock(known.mutex); known.own)
        return *known.own;
    os::Contact contact = ask_for_listener(job);
    const std::lock_guard lock(known.mutex);
    known.own = contact;
    return contact;
}

std::vector<ListenerAddress> listeners_to(Job& job, std::span<const ProcessName> processes) {
    KnownListeners& known = known_listeners();
    if (const std::lock_guard lock(known.mutex); !known.own && known.by_job.empty())
        return {};
    const os::Contact own = open_own_listener(job);
    std::set<JobId> jobs;
    for (const ProcessName process : processes)
        jobs.insert(process.job);
    const std::lock_guard lock(known.mutex);
    std::vector<ListenerAddress> listeners;
    for (const JobId id : jobs) {
        const auto found = known.by_job.find(id);
        if (const os::Contact& contact = found != known.by_job.end() ? found->second : own; !contact.places.empty())
            listeners.push_back({id, contact});
    }
    return listeners;
}

void learn_listeners(JobId own_job, const std::vector<ListenerAddress>& listeners) {
    const std::lock_guard lock(known_listeners().mutex);
    for (const ListenerAddress& listener : listeners)
        if (listener.job != own_job)
            known_listeners().by_job.emplace(listener.job, listener.contact);
}

void forget_listener(JobId job) {
    const std::lock_guard lock(known_listeners().mutex);
    known_listeners().by_job.erase(job);
}

os::Descriptor connect_to_listener(const ListenerAddress& listener) {
    os::Descriptor socket = os::dial_subject(listener.contact, listener.job);
    os::watch_for_silence(socket, std::chrono::seconds(settings().link_timeout));
    return socket;
}

os::Descriptor search_listeners(JobId job) {
    for (os::Contact& contact : listeners_to_try(job)) {
        try {
            const ListenerAddress listener{job, std::move(contact)};
            os::Descriptor socket = connect_to_listener(listener);
            const std::lock_guard lock(known_listeners().mutex);
            known_listeners().by_job.emplace(job, listener.contact);
            return socket;
        } catch (const Error&) { // The job has ended, or is behind another.
        }
    }
    return {};
}

} // namespace tutti::runtime
