#pragma once

#include "mpi/p2p/completion.hpp"
#include "mpi/races/steering.hpp"

// The calls of mpi/p2p/completion.hpp, while choices are steered. A list with no active request leaves no choice.
namespace tutti::mpi::races {

/// A long list is searched from where its last request was found.
template <typename List>
bool has_active(const List& list) {
    for (int step = 0; step < list.size(); ++step)
        if (list[static_cast<int>((Count{search_start()} + step) % list.size())])
            return true;
    return false;
}

template <typename List>
Requests view_of(const List& list) {
    return {list.size(), [&list](int place) { return list[place]; }};
}

[[gnu::cold, gnu::noinline]] inline bool test_one(const Request& request, Test kind) {
    return test(kind, [&](Blocking blocking) { return await_one(request, blocking); });
}

template <typename List>
[[gnu::cold, gnu::noinline]] bool test_all(List list, Test kind) {
    return !has_active(list) || test(kind, [&](Blocking blocking) {
        for (int place = 0; place < list.size() && blocking == Blocking::yes; ++place)
            if (const Request* request = list[place])
                wait_for(*request);
        return mpi::test_all(list);
    });
}

template <typename List>
[[gnu::cold, gnu::noinline]] std::optional<int> await_any(List list, Blocking blocking, Test kind) {
    return has_active(list) ? choose_any(view_of(list), blocking, kind) : none_active;
}

template <typename List, typename Visit>
[[gnu::cold, gnu::noinline]] bool await_some(List list, Blocking blocking, Test kind, Visit visit) {
    if (!has_active(list))
        return false;
    for (const int place : choose_some(view_of(list), blocking, kind))
        if (Request* request = list[place])
            visit(place, *request);
    return true;
}

} // namespace tutti::mpi::races
