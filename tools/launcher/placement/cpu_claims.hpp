#pragma once

#include "os/cpu/cpus.hpp"
#include "os/descriptor.hpp"

namespace tutti::launcher {

/// Tells the other jobs on this machine which CPUs this one has bound its ranks to, for as long as the object lives.
/// A claim is a lock on one byte of /dev/full for each CPU: every user may take one, it needs no file of its own, and
/// the kernel drops it however its holder ends. Where such locks do not work, every CPU looks free.
class CpuClaims {
public:
    /// Machines with different descriptions have different CPUs.
    explicit CpuClaims(const std::string& machine_description);

    bool are_free(const os::CpuList& cpus) const;
    /// Takes all, or none if another job has one of them.
    bool take(os::CpuList cpus);

private:
    os::Descriptor device_;
    std::int64_t first_byte_;
};

} // namespace tutti::launcher
