#pragma once

#include "engine/progress/wait.hpp"
#include "mpi/request.hpp"
#include "mpi/wait_detail.hpp"

// Wait, Test and Request_get_status, each on one, any, all or some of a list of requests.
//
// A `List` has size(), and an operator[] that gives a request that is active, or else null: the null handle and a
// persistent request that is not started both count as complete.
namespace tutti::mpi {

/// What a search for any request finds in a list that has no active one.
inline constexpr int none_active = -1;

[[gnu::always_inline]] inline Request* if_active(Request* request) {
    return request && request->is_active() ? request : nullptr;
}

[[gnu::always_inline]] inline bool has_outcome(const Request& request) {
    return request.is_done() || request.is_stalled();
}

[[noreturn, gnu::cold]] void fail_as_stalled();

/// The get_status calls only look at a request, and the others end it.
enum class Ending : std::uint8_t { keep, end };

/// Gives the status of a request that has an outcome, and each of its errors to `on_error`. True if its handle is void
/// afterwards. One that is stalled stays as it is.
template <typename OnError>
[[gnu::always_inline]] inline bool conclude(Request& request, Ending ending, Status& status, OnError on_error) {
    const bool is_done = request.is_done();
    try {
        if (!is_done) [[unlikely]]
            fail_as_stalled();
        request.report(status);
    } catch (const Error& error) {
        on_error(error);
    }
    if (!is_done || ending == Ending::keep)
        return false;
    try {
        request.release_program_state();
    } catch (const Error& error) {
        on_error(error);
    }
    const bool is_freed = !request.is_persistent();
    request.complete();
    return is_freed;
}

inline void wait_for(const Request& request) {
    const engine::Awaiting awaiting([&] { return wait_detail_of(request); });
    engine::wait_until([&] { return has_outcome(request); });
}

/// Whether the request has an outcome. A test makes one round of progress for that.
[[gnu::always_inline]] inline bool await_one(const Request& request, Blocking blocking) {
    if (request.is_done())
        return true;
    if (blocking == Blocking::no)
        return request.is_stalled() || (engine::poll(), has_outcome(request));
    wait_for(request);
    return true;
}

/// Programs loop over a list until all of it is done. If each pass brought one round of progress, the passes over a
/// long list would take quadratic time. So this makes progress for about as long as a pass over `length` requests
/// takes, and beyond that while it is fruitful.
void progress_for_pass(std::size_t length);

/// A list that is this short is always searched from its start.
inline constexpr int short_list = 256;
/// Where the search of a longer list starts, so that a loop does not pass its own completed requests again and again.
int& search_start();

/// The place of an active request that has an outcome, or `none_active`; nothing if all are under way.
template <typename List>
[[gnu::always_inline]] inline std::optional<int> find_outcome(List list, int start = 0) {
    bool is_any_active = false;
    const bool has_failures = engine::has_failures();
    for (int first = start, end = list.size(); first < end; end = std::exchange(first, 0)) {
        for (int place = first; place < end; ++place) {
            const Request* request = list[place];
            if (request && (request->is_done() || (has_failures && request->is_stalled())))
                return place;
            is_any_active |= request != nullptr;
        }
    }
    return is_any_active ? std::nullopt : std::optional(none_active);
}

template <typename List>
[[gnu::noinline]] std::optional<int> await_any_at_length(const List& list, Blocking blocking) {
    const bool is_long = list.size() > short_list;
    const int start = is_long ? search_start() % list.size() : 0;
    std::optional<int> found;
    const auto finds = [&] {
        found = find_outcome(list, start);
        if (!found && is_long) {
            progress_for_pass(list.size());
            found = find_outcome(list, start);
        }
        return found.has_value();
    };
    if (blocking == Blocking::yes)
        engine::wait_until(finds);
    else if (!finds() && engine::poll())
        finds();
    if (is_long && found >= 0)
        search_start() = *found;
    return found;
}

/// Programs test a short list between small pieces of work, and mostly in vain.
template <typename List>
[[gnu::always_inline]] inline std::optional<int> await_any(const List& list, Blocking blocking) {
    if (blocking == Blocking::yes || list.size() > short_list)
        return await_any_at_length(list, blocking);
    const std::optional<int> found = find_outcome(list);
    return found || !engine::poll() ? found : find_outcome(list);
}

/// Whether all have an outcome.
template <typename List>
bool test_all(const List& list) {
    int place = 0;
    const auto passes_all = [&] {
        while (place < list.size() && (!list[place] || has_outcome(*list[place])))
            ++place;
        return place == list.size();
    };
    if (passes_all())
        return true;
    engine::poll();
    progress_for_pass(place);
    return passes_all();
}

/// Calls visit(place, request) for each that has an outcome. False if none is active.
template <typename List, typename Visit>
bool await_some(const List& list, Blocking blocking, Visit visit) {
    // Progress comes first, so that requests that are always done at once cannot starve the others.
    engine::progress();
    progress_for_pass(list.size());
    if (await_any(list, blocking) == none_active)
        return false;
    for (int place = 0; place < list.size(); ++place)
        if (Request* request = list[place]; request && has_outcome(*request))
            visit(place, *request);
    return true;
}

} // namespace tutti::mpi
