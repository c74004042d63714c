#pragma once

#include "base/process_name.hpp"
#include "os/net/contact.hpp"

#include <span>

/// A listener is a daemon's port on the network. It lets in the processes of jobs that have no host in common with its
/// launcher, and serves them less than a job's own socket does: see protocol.hpp. It opens when a process there first
/// meets another job, and its secrets travel in port names and with groups of processes. Any thread may call these.
namespace tutti::runtime {

class Job;

/// Any listener of a launcher leads to all its jobs.
struct ListenerAddress {
    JobId job = 0;
    os::Contact contact;

    static auto wire(auto& self) { return std::tie(self.job, self.contact); }
};

/// The listener of this process's daemon. It has no places if the daemon cannot listen, or TUTTI_TRANSPORTS is shm.
/// A process that was started alone starts its launcher here, without which no other job can attach it.
os::Contact open_own_listener(Job& job);
/// What another process needs to reach the jobs of these. Empty in a process that has neither opened a listener nor
/// learnt of one.
std::vector<ListenerAddress> listeners_to(Job& job, std::span<const ProcessName> processes);
void learn_listeners(JobId own_job, const std::vector<ListenerAddress>& listeners);
void forget_listener(JobId job);

/// A connection to a job through a listener. Throws if it is out of reach.
os::Descriptor connect_to_listener(const ListenerAddress& listener);
/// The same through the listeners that this process has learnt of; empty if none leads there.
os::Descriptor search_listeners(JobId job);

} // namespace tutti::runtime
