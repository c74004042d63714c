#pragma once

#include "mpi/p2p/completion.hpp"
#include "mpi/races/steering.hpp"

// The calls of mpi/p2p/completion.hpp, while choices are steered. A list with no active request leaves no choice.
namespace tutti::mpi::races {

/// Empty if none is active.
template <typename List>
Requests active_in(const List& list) {
    Requests requests;
    requests.reserve(list.size());
    for (int place = 0; place < list.size(); ++place)
        requests.push_back(list[place]);
    return std::ranges::count(requests, nullptr) == list.size() ? Requests() : requests;
}

[[gnu::cold, gnu::noinline]] inline bool test_one(const Request& request, Test kind) {
    return test(kind, [&](Blocking blocking) { return await_one(request, blocking); });
}

template <typename List>
[[gnu::cold, gnu::noinline]] bool test_all(List list, Test kind) {
    const Requests requests = active_in(list);
    return requests.empty() || test(kind, [&](Blocking blocking) {
               for (const Request* request : requests)
                   if (request && blocking == Blocking::yes)
                       wait_for(*request);
               return mpi::test_all(list);
           });
}

template <typename List>
[[gnu::cold, gnu::noinline]] std::optional<int> await_any(List list, Blocking blocking, Test kind) {
    const Requests requests = active_in(list);
    return requests.empty() ? none_active : choose_any(requests, blocking, kind);
}

template <typename List, typename Visit>
[[gnu::cold, gnu::noinline]] bool await_some(List list, Blocking blocking, Test kind, Visit visit) {
    const Requests requests = active_in(list);
    if (requests.empty())
        return false;
    for (const int place : choose_some(requests, blocking, kind))
        if (Request* request = list[place])
            visit(place, *request);
    return true;
}

} // namespace tutti::mpi::races
