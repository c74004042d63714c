#pragma once

#include "base/numbers.hpp"
#include "base/process_name.hpp"

#include <memory>
#include <string>

namespace tutti::registry {
class Proxy;
}

namespace tutti::runtime {

class Job;

/// A counter in the registry, for processes on several nodes. It starts at 0, and its owner need not make progress.
class Counter {
public:
    Counter(Job& job, ProcessName owner, std::string name);
    /// The owner's removes it from the registry.
    ~Counter();

    Count fetch_add(Count amount);
    void store(Count value);

private:
    registry::Proxy& launcher();

    Job& job_;
    ProcessName owner_;
    std::string name_;
    /// The owner's launcher, if the owner is of another job.
    std::unique_ptr<registry::Proxy> other_launcher_;
};

} // namespace tutti::runtime
