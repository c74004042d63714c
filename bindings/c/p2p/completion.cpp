#include "mpi/p2p/completion.hpp"
#include "c/p2p/envelope.hpp"
#include "mpi/races/completion.hpp"

// Wait, Test and Request_get_status. The get_status calls have const handles, and the waits have no flag.
namespace tutti::c {
namespace {

using mpi::Blocking;
using mpi::Request;

[[gnu::always_inline]] inline Request* active_request(MPI_Request handle) {
    return mpi::if_active(optional_object<Request>(handle));
}

struct RequestList {
    int size() const { return static_cast<int>(handles.size()); }
    [[gnu::always_inline]] Request* operator[](int place) const { return active_request(handles[place]); }

    std::span<const MPI_Request> handles;
};

Blocking blocking_without(const int* flag) {
    return flag ? Blocking::no : Blocking::yes;
}

template <typename Handle>
constexpr auto test_of = std::is_const_v<Handle> ? mpi::races::Test::only_looks : mpi::races::Test::ends;

/// The first error among a call's requests. It is raised once all of them have been dealt with.
struct Failure {
    [[gnu::cold]] int note(const Error& error, const Request& request) {
        if (!exception) {
            exception = std::current_exception();
            sink = request.error_sink();
        }
        return code_of(error);
    }

    [[gnu::cold]] int raise() const {
        try {
            std::rethrow_exception(exception);
        } catch (const Error& error) {
            return c::raise(error, sink.get());
        }
    }

    /// The handler is given the request's own code all the same (MPI 5.0, section 9.3.1).
    [[gnu::cold]] int raise_in_status() const {
        try {
            std::rethrow_exception(exception);
        } catch (const Error& error) {
            remember(Error(ErrorClass::in_status, error.what()));
            const int code = c::raise(error, sink.get());
            return code == code_of(error) ? abi::error_code(ErrorClass::in_status) : code;
        }
    }

    std::exception_ptr exception;
    Ref<mpi::ErrorSink> sink;
};

/// Stores the status of a request that has an outcome, and gives its error code.
template <typename Handle>
[[gnu::always_inline]] inline int conclude(Request* request, Handle& handle, MPI_Status* status, Failure& failure) {
    mpi::Status outcome;
    int code = MPI_SUCCESS;
    const auto note = [&](const Error& error) { code = failure.note(error, *request); };
    if constexpr (std::is_const_v<Handle>) {
        if (request)
            mpi::conclude(*request, mpi::Ending::keep, outcome, note);
    } else if (request && mpi::conclude(*request, mpi::Ending::end, outcome, note)) {
        handle = null_handle<Request>();
    }
    store(outcome, status);
    if (!request && status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
    return code;
}

template <typename Handle>
[[gnu::always_inline]] inline int conclude_one(Request* request, Handle& handle, MPI_Status* status) {
    Failure failure;
    conclude(request, handle, status, failure);
    return failure.exception ? failure.raise() : MPI_SUCCESS;
}

/// Concludes requests into an array of statuses, and sets their MPI_ERROR. The standard asks for that only if one of
/// them fails (MPI 5.0, section 3.2.5), but programs read it regardless.
class Batch {
public:
    Batch(MPI_Status* statuses, std::size_t count) : statuses_(statuses) {
        if (statuses != MPI_STATUSES_IGNORE)
            array(statuses, static_cast<Count>(count), "array_of_statuses");
    }

    template <typename Handle>
    [[gnu::always_inline]] void add(Request* request, Handle& handle) {
        MPI_Status* status = statuses_ == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses_ + size_;
        ++size_;
        const int code = conclude(request, handle, status, failure_);
        if (statuses_ != MPI_STATUSES_IGNORE)
            status->MPI_ERROR = code;
    }

    int size() const { return size_; }
    int result() const { return failure_.exception ? failure_.raise_in_status() : MPI_SUCCESS; }

private:
    MPI_Status* statuses_;
    int size_ = 0;
    Failure failure_;
};

template <typename Handle>
[[gnu::always_inline]] inline int complete_one(Handle& handle, int* flag, MPI_Status* status) {
    if (status != MPI_STATUS_IGNORE)
        required(status, "status");
    Request* request = active_request(handle);
    const bool has_outcome = !request || (flag && mpi::races::is_on ? mpi::races::test_one(*request, test_of<Handle>)
                                                                    : mpi::await_one(*request, blocking_without(flag)));
    if (flag)
        *flag = has_outcome && (!request || request->is_done());
    return has_outcome ? conclude_one(request, handle, status) : MPI_SUCCESS;
}

template <typename Handle>
int complete_any(std::span<Handle> handles, int& index, int* flag, MPI_Status* status) {
    const std::optional<int> found =
        mpi::races::is_on ? mpi::races::await_any(RequestList{handles}, blocking_without(flag), test_of<Handle>)
                          : mpi::await_any(RequestList{handles}, blocking_without(flag));
    index = found >= 0 ? *found : MPI_UNDEFINED;
    MPI_Request none = null_handle<Request>();
    Handle& handle = found >= 0 ? handles[index] : none;
    Request* request = active_request(handle);
    if (flag)
        *flag = found && (!request || request->is_done());
    return found ? conclude_one(request, handle, status) : MPI_SUCCESS;
}

template <typename Handle>
int complete_all(std::span<Handle> handles, int* flag, MPI_Status* statuses) {
    Batch batch(statuses, handles.size());
    if (flag)
        *flag = mpi::races::is_on ? mpi::races::test_all(RequestList{handles}, test_of<Handle>)
                                  : mpi::test_all(RequestList{handles});
    if (flag && !*flag)
        return MPI_SUCCESS;
    for (Handle& handle : handles) {
        Request* request = active_request(handle);
        if (request)
            mpi::await_one(*request, Blocking::yes);
        if (flag && request && !request->is_done())
            *flag = 0;
        batch.add(request, handle);
    }
    return batch.result();
}

template <typename Handle>
int complete_some(std::span<Handle> handles, int& outcount, int* indices, Blocking blocking, MPI_Status* statuses) {
    Batch batch(statuses, handles.size());
    const std::span places = array(indices, std::ssize(handles), "array_of_indices");
    const auto add = [&](int place, Request& request) {
        places[batch.size()] = place;
        batch.add(&request, handles[place]);
    };
    const bool is_any_active = mpi::races::is_on
                                   ? mpi::races::await_some(RequestList{handles}, blocking, test_of<Handle>, add)
                                   : mpi::await_some(RequestList{handles}, blocking, add);
    outcount = is_any_active ? batch.size() : MPI_UNDEFINED;
    return batch.result();
}

template <typename Handle>
std::span<Handle> requests(Handle* handles, int count) {
    return array(handles, count, "array_of_requests");
}

} // namespace

int Wait(MPI_Request* request, MPI_Status* status) {
    return guarded([&] { return complete_one(required(request, "request"), nullptr, status); });
}

int Test(MPI_Request* request, int* flag, MPI_Status* status) {
    return guarded([&] { return complete_one(required(request, "request"), &required(flag, "flag"), status); });
}

int Request_get_status(MPI_Request request, int* flag, MPI_Status* status) {
    return guarded([&] { return complete_one(std::as_const(request), &required(flag, "flag"), status); });
}

int Waitany(int count, MPI_Request* handles, int* index, MPI_Status* status) {
    return guarded([&] { return complete_any(requests(handles, count), required(index, "index"), nullptr, status); });
}

int Testany(int count, MPI_Request* handles, int* index, int* flag, MPI_Status* status) {
    return guarded([&] {
        return complete_any(requests(handles, count), required(index, "index"), &required(flag, "flag"), status);
    });
}

int Request_get_status_any(int count, const MPI_Request* handles, int* index, int* flag, MPI_Status* status) {
    return guarded([&] {
        return complete_any(requests(handles, count), required(index, "index"), &required(flag, "flag"), status);
    });
}

int Waitall(int count, MPI_Request* handles, MPI_Status* statuses) {
    return guarded([&] { return complete_all(requests(handles, count), nullptr, statuses); });
}

int Testall(int count, MPI_Request* handles, int* flag, MPI_Status* statuses) {
    return guarded([&] { return complete_all(requests(handles, count), &required(flag, "flag"), statuses); });
}

int Request_get_status_all(int count, const MPI_Request* handles, int* flag, MPI_Status* statuses) {
    return guarded([&] { return complete_all(requests(handles, count), &required(flag, "flag"), statuses); });
}

int Waitsome(int count, MPI_Request* handles, int* outcount, int* indices, MPI_Status* statuses) {
    return guarded([&] {
        return complete_some(requests(handles, count), required(outcount, "outcount"), indices, Blocking::yes,
                             statuses);
    });
}

int Testsome(int count, MPI_Request* handles, int* outcount, int* indices, MPI_Status* statuses) {
    return guarded([&] {
        return complete_some(requests(handles, count), required(outcount, "outcount"), indices, Blocking::no, statuses);
    });
}

int Request_get_status_some(int count, const MPI_Request* handles, int* outcount, int* indices, MPI_Status* statuses) {
    return guarded([&] {
        return complete_some(requests(handles, count), required(outcount, "outcount"), indices, Blocking::no, statuses);
    });
}

} // namespace tutti::c
