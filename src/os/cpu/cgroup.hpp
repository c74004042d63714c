#pragma once

#include "base/numbers.hpp"

#include <string>

namespace tutti::os {

/// The limits that a process's cgroups, of either version, put on it. Every ancestor's bind too.
class Cgroups {
public:
    static Cgroups of_this_process();
    /// From the text of /proc/self/cgroup, and where the cgroups are mounted.
    Cgroups(std::string memberships, std::string mount)
        : memberships_(std::move(memberships)), mount_(std::move(mount)) {}

    /// How many CPUs' worth of time, rounded up, they allow; INT_MAX with no quota.
    int cpu_quota() const;
    /// In bytes; vast if there is none.
    Count memory_limit() const;

private:
    using Reader = Count(const std::string& folder, bool is_unified);

    Count least_of(const std::string& controller, Reader& read) const;

    std::string memberships_;
    std::string mount_;
};

} // namespace tutti::os
