#pragma once

#include "os/net/authenticated_listener.hpp"
#include "os/net/dialler.hpp"

#include <map>

namespace tutti::runtime::foreign {

/// Connects one node to its neighbours in the tree of daemons, which no launch agent joins under another launcher.
/// Its port is open only while it lives.
class Linker {
public:
    /// `children` are the nodes that will call this one.
    Linker(int node, std::vector<int> children);

    /// What the children need to know.
    os::Contact contact() const { return listener_ ? listener_->contact() : os::this_host(); }
    /// Each throws an error that names the hosts once TUTTI_LINK_TIMEOUT has passed.
    os::Descriptor call(const os::Contact& parent) const { return os::dial_subject(parent, node_); }
    std::map<int, os::Descriptor> await_children();

private:
    int node_;
    std::vector<int> children_;
    /// Missing in a leaf.
    std::optional<os::AuthenticatedListener> listener_;
};

} // namespace tutti::runtime::foreign
