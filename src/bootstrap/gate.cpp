#include "bootstrap/gate.hpp"

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "base/wire.hpp"
#include "bootstrap/job.hpp"
#include "os/door.hpp"
#include "registry/proxy.hpp"

#include <set>

namespace tutti::bootstrap {
namespace {

struct KnownGates {
    std::mutex mutex;
    std::map<JobId, os::Contact> by_job;
    std::optional<os::Contact> own;
};

KnownGates& known_gates() {
    static Immortal<KnownGates> known;
    return *known;
}

os::Contact ask_for_gate() {
    registry::Proxy& launcher = Job::current().launcher();
    if (settings().transports == "shm")
        return {};
    try {
        const std::string limits = wire::encode(os::ListeningLimits::from_settings());
        return wire::decode<os::Contact>(launcher.ask(registry::Verb::open_gate, limits).wait());
    } catch (const Error&) { // Jobs with a host in common meet all the same.
        return {};
    }
}

/// The job's own, or else all: a job that was spawned is behind the gate of its parent.
std::vector<os::Contact> gates_to_try(JobId job) {
    KnownGates& known = known_gates();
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

os::Contact open_own_gate() {
    KnownGates& known = known_gates();
    if (const std::lock_guard lock(known.mutex); known.own)
        return *known.own;
    os::Contact contact = ask_for_gate();
    const std::lock_guard lock(known.mutex);
    known.own = contact;
    return contact;
}

std::vector<Gate> gates_to(std::span<const ProcessName> processes) {
    KnownGates& known = known_gates();
    if (const std::lock_guard lock(known.mutex); !known.own && known.by_job.empty())
        return {};
    const os::Contact own = open_own_gate();
    std::set<JobId> jobs;
    for (const ProcessName process : processes)
        jobs.insert(process.job);
    const std::lock_guard lock(known.mutex);
    std::vector<Gate> gates;
    for (const JobId job : jobs) {
        const auto found = known.by_job.find(job);
        if (const os::Contact& contact = found != known.by_job.end() ? found->second : own; !contact.places.empty())
            gates.push_back({job, contact});
    }
    return gates;
}

void learn_gates(const std::vector<Gate>& gates) {
    const JobId own_job = Job::current().self().job;
    const std::lock_guard lock(known_gates().mutex);
    for (const Gate& gate : gates)
        if (gate.job != own_job)
            known_gates().by_job.emplace(gate.job, gate.contact);
}

void forget_gate(JobId job) {
    const std::lock_guard lock(known_gates().mutex);
    known_gates().by_job.erase(job);
}

os::Descriptor pass_gate(const Gate& gate) {
    os::Descriptor socket = os::knock(gate.contact, gate.job);
    os::watch_for_silence(socket, std::chrono::seconds(settings().link_timeout));
    return socket;
}

os::Descriptor search_gates(JobId job) {
    for (os::Contact& contact : gates_to_try(job)) {
        try {
            const Gate gate{job, std::move(contact)};
            os::Descriptor socket = pass_gate(gate);
            const std::lock_guard lock(known_gates().mutex);
            known_gates().by_job.emplace(job, gate.contact);
            return socket;
        } catch (const Error&) { // The job has ended, or is behind another.
        }
    }
    return {};
}

} // namespace tutti::bootstrap
