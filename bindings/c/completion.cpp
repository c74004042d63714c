#include "c/envelope.hpp"
#include "engine/wait.hpp"
#include "mpi/account.hpp"
#include "mpi/request.hpp"

#include <algorithm>

// Wait, Test and Request_get_status, each on one, any, all or some of an array of requests.
namespace tutti::c {
namespace {

using mpi::Request;

/// Null for the null handle and for a persistent request that is not started: both count as complete.
[[gnu::always_inline]] inline Request* active_request(MPI_Request handle) {
    auto* request = optional_object<Request>(handle);
    return request && request->is_active() ? request : nullptr;
}

[[gnu::always_inline]] inline bool has_outcome(const Request& request) {
    return request.is_done() || request.is_stalled();
}

bool is_over(MPI_Request handle) {
    const Request* request = active_request(handle);
    return !request || has_outcome(*request);
}

/// The first error among a call's requests. It is raised once all of them have been dealt with.
struct Failure {
    [[gnu::cold]] int note(const Error& error, const Request& request) {
        if (!exception) {
            exception = std::current_exception();
            sink = request.error_sink();
        }
        return code_of(error);
    }

    /// The request stays as it is.
    [[gnu::cold]] int note_stall(const Request& request) try {
        fail(ErrorClass::proc_failed_pending, "a process that could have sent the message has died; acknowledge that "
                                              "with MPIX_Comm_ack_failed to wait for the others");
    } catch (const Error& error) {
        return note(error, request);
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

/// Stores the status of a request that is over, and gives its error code. Unless the handle is const, as it is for the
/// get_status calls, it also ends the request.
template <typename Handle>
[[gnu::always_inline]] inline int conclude(Request* request, Handle& handle, MPI_Status* status, Failure& failure) {
    mpi::Status outcome;
    int code = MPI_SUCCESS;
    if (request && !request->is_done()) [[unlikely]] {
        code = failure.note_stall(*request);
    } else if (request) {
        try {
            request->report(outcome);
        } catch (const Error& error) {
            code = failure.note(error, *request);
        }
        if constexpr (!std::is_const_v<Handle>) {
            try {
                request->release_program_state();
            } catch (const Error& error) {
                code = failure.note(error, *request);
            }
            if (!request->is_persistent())
                handle = null_handle<Request>();
            request->complete();
        }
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

void wait_for(const Request& request) {
    const engine::Awaiting awaiting([&] { return mpi::account_of(request); });
    engine::wait_until([&] { return has_outcome(request); });
}

/// A wait has no flag, and goes on until the condition holds. A test makes progress at most once, and sets its flag.
template <typename Condition>
[[gnu::always_inline]] inline bool reach(int* flag, Condition condition) {
    if (!flag) {
        engine::wait_until(condition);
        return true;
    }
    *flag = condition() || (engine::poll(), condition());
    return *flag;
}

/// The place of the first active request that has an outcome; MPI_UNDEFINED if none is active; nothing if all are under
/// way.
std::optional<int> first_done(std::span<const MPI_Request> handles) {
    std::optional<int> found = MPI_UNDEFINED;
    for (int place = 0; place < std::ssize(handles); ++place) {
        if (const Request* request = active_request(handles[place])) {
            if (has_outcome(*request))
                return place;
            found.reset();
        }
    }
    return found;
}

template <typename Handle>
[[gnu::always_inline]] inline int complete_one(Handle& handle, int* flag, MPI_Status* status) {
    if (status != MPI_STATUS_IGNORE)
        required(status, "status");
    Request* request = active_request(handle);
    if (!flag && request && !request->is_done())
        wait_for(*request);
    else if (!reach(flag, [&] { return !request || has_outcome(*request); }))
        return MPI_SUCCESS;
    if (flag && request)
        *flag = request->is_done();
    return conclude_one(request, handle, status);
}

template <typename Handle>
int complete_any(std::span<Handle> handles, int& index, int* flag, MPI_Status* status) {
    std::optional<int> found;
    reach(flag, [&] { return (found = first_done(handles)).has_value(); });
    index = found.value_or(MPI_UNDEFINED);
    if (!found)
        return MPI_SUCCESS;
    MPI_Request none = null_handle<Request>();
    Handle& handle = index == MPI_UNDEFINED ? none : handles[index];
    Request* request = active_request(handle);
    if (flag && request)
        *flag = request->is_done();
    return conclude_one(request, handle, status);
}

template <typename Handle>
int complete_all(std::span<Handle> handles, int* flag, MPI_Status* statuses) {
    Batch batch(statuses, handles.size());
    if (flag && !reach(flag, [&] { return std::all_of(handles.begin(), handles.end(), is_over); }))
        return MPI_SUCCESS;
    for (Handle& handle : handles) {
        Request* request = active_request(handle);
        if (request && !request->is_done())
            wait_for(*request);
        if (flag && request && !request->is_done())
            *flag = 0;
        batch.add(request, handle);
    }
    return batch.result();
}

template <typename Handle>
int complete_some(std::span<Handle> handles, int& outcount, int* indices, bool waits, MPI_Status* statuses) {
    Batch batch(statuses, handles.size());
    const std::span places = array(indices, std::ssize(handles), "array_of_indices");
    // Progress comes first, so that requests that are always done at once cannot starve the others.
    engine::progress();
    int flag = 0;
    reach(waits ? nullptr : &flag, [&] { return first_done(handles).has_value(); });
    if (first_done(handles) == MPI_UNDEFINED) {
        outcount = MPI_UNDEFINED;
        return MPI_SUCCESS;
    }
    for (int place = 0; place < std::ssize(handles); ++place) {
        if (Request* request = active_request(handles[place]); request && has_outcome(*request)) {
            places[batch.size()] = place;
            batch.add(request, handles[place]);
        }
    }
    outcount = batch.size();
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
        return complete_some(requests(handles, count), required(outcount, "outcount"), indices, true, statuses);
    });
}

int Testsome(int count, MPI_Request* handles, int* outcount, int* indices, MPI_Status* statuses) {
    return guarded([&] {
        return complete_some(requests(handles, count), required(outcount, "outcount"), indices, false, statuses);
    });
}

int Request_get_status_some(int count, const MPI_Request* handles, int* outcount, int* indices, MPI_Status* statuses) {
    return guarded([&] {
        return complete_some(requests(handles, count), required(outcount, "outcount"), indices, false, statuses);
    });
}

} // namespace tutti::c
