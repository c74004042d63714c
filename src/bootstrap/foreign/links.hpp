#pragma once

#include "os/contact.hpp"

#include <map>

namespace tutti::bootstrap::foreign {

/// Connects one node to its neighbours in the tree of daemons, which no launch agent joins under another launcher.
/// Its port is open only while it lives.
class Linker {
public:
    /// `children` are the nodes that will call this one.
    Linker(int node, std::vector<int> children);

    /// What the children need to know.
    const os::Contact& contact() const { return contact_; }
    /// Each throws an error that names the hosts once TUTTI_LINK_TIMEOUT has passed.
    os::Descriptor call(const os::Contact& parent) const;
    std::map<int, os::Descriptor> await_children() const;

private:
    int node_;
    std::vector<int> children_;
    std::vector<os::Interface> interfaces_;
    std::vector<os::Descriptor> listeners_;
    os::Contact contact_;
};

} // namespace tutti::bootstrap::foreign
