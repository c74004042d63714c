#include "launcher/hosts/host_list.hpp"

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "launcher/hosts/host_names.hpp"
#include "launcher/placement/machine.hpp"
#include "os/text_file.hpp"
#include "runtime/job_control_block.hpp"

#include <algorithm>
#include <array>

namespace tutti::launcher {
namespace {

using runtime::most_ranks;

int parse_slots(std::string_view what, std::string_view text) {
    const int slots = parse_integer<int>(text).value_or(0);
    if (slots < 1 || slots > most_ranks)
        fail(ErrorClass::arg, "{} must be a whole number from 1 to the limit of {}, not {}", what, most_ranks,
             in_quotes(text));
    return slots;
}

void state_slots(Host& host, std::string_view text) {
    if (std::exchange(host.has_stated_slots, true))
        fail(ErrorClass::arg, "the slots of {} are given twice", in_quotes(host.name));
    // No host is contacted before the ranks are dealt out, so the others are taken to be like this one.
    if (text == "*") {
        static const auto own_cores = static_cast<int>(Machine().parts(Level::core).size());
        host.slots = own_cores;
    } else {
        host.slots = parse_slots("slots", text);
    }
}

void state_user(Host& host, std::string_view user) {
    check_user_name(user);
    if (!host.user.empty() && host.user != user)
        fail(ErrorClass::arg, "{} is given two users, {} and {}", in_quotes(host.name), host.user, user);
    host.user = user;
}

/// Reads [USER@]NAME[:SLOTS]. The name may still hold ranges.
Host parse_host(std::string_view word) {
    const std::size_t at = word.rfind('@');
    const std::string_view rest = word.substr(at + 1);
    // An IPv6 address has colons of its own, so slots may follow it only if it is in brackets.
    std::size_t colon = rest.rfind(':');
    if (colon != npos && rest.find(':') != colon && rest[colon - 1] != ']')
        colon = npos;
    Host host{.name = std::string(rest.substr(0, colon))};
    if (colon != npos)
        state_slots(host, rest.substr(colon + 1));
    if (at != npos)
        state_user(host, word.substr(0, at));
    return host;
}

void apply_attribute(Host& host, std::string_view word) {
    constexpr std::array<std::string_view, 3> usual_keys{"slots", "max_slots", "user"};
    const std::size_t sign = word.find('=');
    if (sign == npos)
        fail(ErrorClass::arg, "unexpected {}: a line has one host, and then words such as slots=4", in_quotes(word));
    const std::string key = lower_case(word.substr(0, sign));
    const std::string_view value = word.substr(sign + 1);
    if (key == "slots" || key == "cpu" || key == "count") {
        state_slots(host, value);
    } else if (key == "max_slots" || key == "max-slots") {
        if (std::exchange(host.max_slots, parse_slots(key, value)) != Host::unlimited)
            fail(ErrorClass::arg, "max_slots is given twice");
    } else if (key == "user" || key == "username") {
        state_user(host, value);
    } else if (key != "ifhn") { // Hydra's choice of an address, which ranks here find for themselves.
        const std::string_view meant = nearest_name(key, usual_keys);
        fail(ErrorClass::arg, "unknown word {}; {}", in_quotes(word.substr(0, sign)),
             meant.empty() ? "a host takes slots, max_slots and user" : fmt::format("did you mean {}?", meant));
    }
}

/// The words of a line without its comment. Spaces round '=' and within brackets part nothing.
std::vector<std::string> words_of(std::string_view line) {
    std::string text(line.substr(0, std::min(line.find('#'), line.find("//"))));
    // Text that is copied from a web page has no-break spaces.
    for (std::size_t at = 0; (at = text.find("\xc2\xa0", at)) != npos;)
        text.replace(at, 2, "  ");
    std::vector<std::string> words;
    bool is_in_brackets = false;
    for (const std::string_view piece : split(text, " \t\v\f")) {
        if (!words.empty() && (piece.starts_with('=') || words.back().ends_with('=')))
            words.back() += piece;
        else if (is_in_brackets)
            words.back().append(" ").append(piece);
        else
            words.emplace_back(piece);
        if (const std::size_t bracket = piece.find_last_of("[]"); bracket != npos)
            is_in_brackets = piece[bracket] == '[';
    }
    return words;
}

} // namespace

HostList HostList::parse(std::string_view list) {
    HostList parsed;
    for (const std::string_view item : split_host_list(list))
        parsed.add_each(parse_host(item));
    if (parsed.hosts_.empty())
        fail(ErrorClass::arg, "the list {} names no host", in_quotes(list));
    return parsed;
}

HostList HostList::read_file(const std::string& path) {
    HostList list;
    os::for_each_line("host file", path, [&](std::string_view line) { list.add_line(line); });
    if (list.hosts_.empty())
        fail(ErrorClass::arg, "the host file {} names no host", path);
    return list;
}

void HostList::add_line(std::string_view line) {
    const std::vector<std::string> words = words_of(line);
    if (words.empty())
        return;
    if (words.front().find('=') != npos)
        fail(ErrorClass::arg, "a line starts with a host's name, not with {}", in_quotes(words.front()));
    Host host = parse_host(words.front());
    std::for_each(words.begin() + 1, words.end(), [&](const std::string& word) { apply_attribute(host, word); });
    if (host.max_slots != Host::unlimited && !host.has_stated_slots)
        host.slots = host.max_slots;
    if (host.slots > host.max_slots)
        fail(ErrorClass::arg, "slots={} is more than max_slots={}", host.slots, host.max_slots);
    add_each(std::move(host));
}

void HostList::add_each(Host pattern) {
    for (std::string& name : expand_host_names(pattern.name)) {
        pattern.name = std::move(name);
        add(pattern);
    }
}

void HostList::add(const Host& host) {
    const auto [entry, is_new] = indices_.emplace(lower_case(host.name), hosts_.size());
    mentions_.push_back(entry->second);
    if (indices_.size() > most_hosts || std::ssize(mentions_) > most_ranks)
        fail(ErrorClass::arg, "the list passes the limit of {} hosts, or of {} with repeats", most_hosts, most_ranks);
    if (is_new)
        return hosts_.push_back(host);
    Host& known = hosts_[entry->second];
    if (!host.user.empty())
        state_user(known, host.user);
    // A limit holds if any mention gives one. A mention without one then adds just its slots.
    const auto limit_of = [](const Host& one) { return one.max_slots == Host::unlimited ? one.slots : one.max_slots; };
    if (known.max_slots != Host::unlimited || host.max_slots != Host::unlimited)
        known.max_slots = std::min(limit_of(known) + limit_of(host), most_ranks);
    known.slots += host.slots;
    known.has_stated_slots = true;
    if (known.slots > most_ranks)
        fail(ErrorClass::arg, "the slots of {} add up to more than the limit of {}", in_quotes(host.name), most_ranks);
}

HostList HostList::select(const HostList& chosen) const {
    HostList selection;
    for (const Host& wanted : chosen.hosts_) {
        const auto found = indices_.find(lower_case(wanted.name));
        if (found == indices_.end())
            fail(ErrorClass::arg, "-host names {}, which is not in the host file", in_quotes(wanted.name));
        Host host = hosts_[found->second];
        if (wanted.has_stated_slots)
            host.slots = std::min(wanted.slots, host.max_slots);
        if (!wanted.user.empty())
            host.user = wanted.user;
        selection.add(host);
    }
    return selection;
}

} // namespace tutti::launcher
