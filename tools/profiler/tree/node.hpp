#pragma once

#include "profiler/analysis/analyser.hpp"
#include "profiler/reduction/reduction.hpp"
#include "profiler/tree/link.hpp"

namespace tutti::profiler {

/// The profiler on one node: it has its ranks' events analysed, and serves its children in the tree. Any thread may
/// call it.
class Node {
public:
    struct Listeners {
        os::Descriptor threads;
        os::Descriptor children;
    };

    /// Passes an encoded batch of the trace on towards the root.
    using Relay = std::function<void(const std::string&)>;

    Node(int number, Listeners listeners, const Terms& terms, const HostClock& clock, Relay relay);

    /// Waits until something happens here or on one of the `others`, or until the deadline.
    void serve(std::vector<pollfd> others, os::Deadline deadline);

    // These two go together, and act for the whole subtree.
    Survey survey(const Inquiry& inquiry);
    Summary summarise(const Briefing& briefing);
    /// Both at once, for the root.
    std::pair<Extent, Summary> conclude(const Inquiry& inquiry);

private:
    struct Child {
        Link link;
        std::optional<std::string> answer;
        bool is_asked = false;
        /// In the reduction that is under way.
        std::optional<std::size_t> number;
    };

    std::vector<pollfd> interests() const;
    void attend();
    void adopt(os::Descriptor thread);
    void read_from(Child& child);
    /// Gives up on those that do not answer in time.
    void await_answers();
    void gather_surveys(const Inquiry& inquiry);
    Summary gather_summaries(const Briefing& briefing);

    int number_;
    Listeners listeners_;
    Terms terms_;
    const HostClock& clock_;
    Relay relay_;
    std::mutex mutex_;
    Analysis analysis_;
    std::vector<std::unique_ptr<Analyser>> analysers_;
    int analysers_started_ = 0;
    Count threads_ = 0;
    std::list<Child> children_;
    Inquiry inquiry_;
    std::optional<Reduction> reduction_;
};

} // namespace tutti::profiler
