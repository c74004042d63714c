#pragma once

#include <climits>
#include <map>
#include <string>
#include <vector>

namespace tutti::launcher {

struct Host {
    static constexpr int unlimited = INT_MAX;

    std::string name;
    /// Whom to log in as. Empty to leave that to the launch agent.
    std::string user;
    int slots = 1;
    int max_slots = unlimited;
    bool has_stated_slots = false;

    /// What the launch agent is given.
    std::string login() const { return user.empty() ? name : user + "@" + name; }
};

/// Hosts in the order of their first mention. The slots of repeats add up. Nothing is resolved, so two names
/// are one host only if they differ in nothing but case.
class HostList {
public:
    /// Reads a list such as "a,b:4,node[01-04]".
    static HostList parse(std::string_view list);
    static HostList read_file(const std::string& path);

    void add(const Host& host);
    /// The hosts that `chosen` names, with the slots that it states, or else with this list's.
    HostList select(const HostList& chosen) const;

    const std::vector<Host>& hosts() const { return hosts_; }
    /// The index of each host as it was mentioned, repeats included.
    const std::vector<std::size_t>& mentions() const { return mentions_; }

private:
    void add_line(std::string_view line);
    void add_each(Host pattern);

    std::vector<Host> hosts_;
    std::vector<std::size_t> mentions_;
    std::map<std::string, std::size_t> indices_;
};

} // namespace tutti::launcher
