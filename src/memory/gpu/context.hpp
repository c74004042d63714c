#pragma once

#include "base/immortal.hpp"
#include "memory/gpu/driver.hpp"

#include <map>
#include <mutex>

namespace tutti::memory::gpu {

/// A device from one reset to the next. All that Tutti makes there ends with it, so nothing is ever freed: that would
/// also wait for the program's kernels.
class Context {
public:
    explicit Context(const Device& device) : device_(device), id_(device.driver->context_id(device)) {}

    const Device& device() const { return device_; }
    const Driver& driver() const { return *device_.driver; }

    /// The one `State` of this context, made on first use. It lasts for good.
    template <typename State>
    State& state() const {
        struct States {
            std::mutex mutex;
            std::map<std::pair<Vendor, std::uint64_t>, State> by_context;
        };
        static Immortal<States> states;
        const std::lock_guard lock(states->mutex);
        return states->by_context[{driver().vendor(), id_}];
    }

private:
    Device device_;
    std::uint64_t id_;
};

} // namespace tutti::memory::gpu
