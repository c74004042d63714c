#include "runtime/pmi/links.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "os/countdown.hpp"

#include <poll.h>

#include <set>

namespace tutti::runtime::foreign {

Linker::Linker(int node, std::vector<int> children) : node_(node), children_(std::move(children)) {
    if (!children_.empty())
        listener_.emplace(os::ListeningLimits::from_settings(), children_.size());
}

std::map<int, os::Descriptor> Linker::await_children() {
    // The children know which addresses failed, so they get the time to say so first.
    os::Countdown countdown(2 * std::chrono::seconds(settings().link_timeout));
    std::map<int, os::Descriptor> links;
    for (std::set<os::Subject> missing(children_.begin(), children_.end()); listener_ && !missing.empty();) {
        if (countdown.has_run_out())
            fail(ErrorClass::other, "only {} of the {} nodes that should call {} have done so; see TUTTI_INTERFACES",
                 links.size(), children_.size(), listener_->contact().host);
        os::wait_for(listener_->descriptor().get(), POLLIN, countdown.next_look());
        for (os::AuthenticatedListener::Guest& child :
             listener_->admit_subjects([&](os::Subject node) { return missing.erase(node) > 0; }))
            links.emplace(child.subject, std::move(child.socket));
    }
    return links;
}

} // namespace tutti::runtime::foreign
