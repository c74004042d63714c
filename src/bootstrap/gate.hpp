#pragma once

#include "base/process_name.hpp"
#include "os/contact.hpp"

#include <span>

/// A gate is a station's port on the network. It lets in the processes of jobs that have no host in common with its
/// launcher, and serves them less than a job's own socket does: see protocol.hpp. It opens when a process there first
/// meets another job, and its secrets travel in port names and with groups of processes. Any thread may call these.
namespace tutti::bootstrap {

/// Any gate of a launcher leads to all its jobs.
struct Gate {
    JobId job = 0;
    os::Contact contact;

    static auto wire(auto& self) { return std::tie(self.job, self.contact); }
};

/// The gate of this process's station. It has no places if the station cannot listen, or TUTTI_TRANSPORTS is shm.
/// A process that was started alone starts its launcher here, without which no other job can attach it.
os::Contact open_own_gate();
/// What another process needs to reach the jobs of these. Empty in a process that has neither opened a gate nor learnt
/// of one.
std::vector<Gate> gates_to(std::span<const ProcessName> processes);
void learn_gates(const std::vector<Gate>& gates);
void forget_gate(JobId job);

/// A connection to a job through a gate. Throws if it is out of reach.
os::Descriptor pass_gate(const Gate& gate);
/// The same through the gates that this process has learnt of; empty if none leads there.
os::Descriptor search_gates(JobId job);

} // namespace tutti::bootstrap
