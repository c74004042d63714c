#pragma once

#include "base/numbers.hpp"
#include "registry/proxy.hpp"

#include <memory>
#include <tuple>

namespace tutti::mpi::io {

struct LockedRange {
    Count low = 0;
    Count high = 0;
    bool is_exclusive = false;

    bool conflicts_with(const LockedRange& other) const {
        return (is_exclusive || other.is_exclusive) && low < other.high && other.low < high;
    }
    static auto wire(auto& self) { return std::tie(self.low, self.high, self.is_exclusive); }
};

/// A byte-range lock among the members of one open file, which needs nothing of the file system and no member's
/// progress. Each request is a value in the registry, and waits for the conflicting ones that were there before it.
/// The registry removes a dead process's values, and so its lock. One thread uses it at a time.
class RegistryLock {
public:
    /// `job`'s launcher keeps the requests.
    RegistryLock(JobId job, std::uint64_t file_id, int rank);

    void acquire(const LockedRange& range);
    void release() noexcept;

private:
    void connect();

    JobId job_;
    std::string prefix_;
    registry::Key request_;
    /// Null until first use.
    registry::Proxy* launcher_ = nullptr;
    std::unique_ptr<registry::Proxy> other_launcher_;
};

} // namespace tutti::mpi::io
