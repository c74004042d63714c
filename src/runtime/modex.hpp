#pragma once

#include "registry/proxy.hpp"

#include <memory>

namespace tutti::runtime {

/// A part of Tutti that has contact data, such as {"transport", "tcp", 1}.
struct Component {
    std::string kind;
    std::string name;
    std::uint32_t version = 0;

    friend bool operator==(const Component&, const Component&) = default;
    static auto wire(auto& self) { return std::tie(self.kind, self.name, self.version); }
};

/// The exchange of contact data. Each process sends all its components' in one batch, and reads a peer's batch the
/// first time that it needs any of it. It is for one thread at a time.
class Modex {
public:
    Modex(registry::Proxy& launcher, ProcessName self) : launcher_(launcher), self_(self) {}

    void publish(Component component, std::string data);
    /// Sends what has been published. Peers keep what they read, so there is no second batch.
    void commit();

    /// Whether the peer's batch is here; asks for it if not. Throws if the peer has ended.
    bool fetch(ProcessName peer, os::Deadline wait_until = registry::immediately);
    /// What a fetched peer published. Null if it lacks the component, or has another version of it.
    const std::string* find(ProcessName peer, const Component& component) const;
    /// Drops what is kept about a job that is no longer connected.
    void forget(JobId job);

private:
    struct Item {
        Component component;
        std::string data;

        static auto wire(auto& self) { return std::tie(self.component, self.data); }
    };
    using Batch = std::vector<Item>;

    registry::Proxy& launcher_of(JobId job);

    registry::Proxy& launcher_;
    ProcessName self_;
    Batch own_;
    std::map<ProcessName, Batch> batches_;
    std::map<JobId, std::unique_ptr<registry::Proxy>> other_launchers_;
    std::map<ProcessName, registry::Watch> awaited_;
};

} // namespace tutti::runtime
