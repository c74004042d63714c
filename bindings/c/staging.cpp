#include "c/staging.hpp"

#include "abi/caller.hpp"
#include "c/call.hpp"
#include "c/guard.hpp"

#include <unordered_map>

namespace tutti::c {
namespace {

struct StagedAccess {
    MPI_Win win;
    int target;
    std::shared_ptr<abi::StagingBuffer> buffer;
};

auto& staged_accesses() {
    static Immortal<std::unordered_map<const abi::StagingBuffer*, StagedAccess>> by_buffer;
    return *by_buffer;
}

/// A new StagedRequest takes the other's place in the pool, so a profiler that has seen the handle still knows it.
StagedRequest& as_staged(mpi::Request& request) {
    if (auto* staged = dynamic_cast<StagedRequest*>(&request))
        return *staged;
    const Ref<mpi::Request> staged = mpi::make_request<StagedRequest>(Ref(&request));
    request.retire();
    staged->make_handle();
    return static_cast<StagedRequest&>(*staged);
}

} // namespace

constinit bool has_staged_accesses = false;

StagedRequest::StagedRequest(Ref<Request> inner)
    : Request(inner->activity(), inner->error_sink(),
              inner->is_persistent() ? mpi::Persistence::persistent : mpi::Persistence::once),
      inner_(std::move(inner)) {}

StagedRequest::~StagedRequest() {
    deliver();
    for (const auto& buffer : buffers_)
        staged_accesses().erase(buffer.get());
}

void StagedRequest::fill() const {
    for (const auto& buffer : buffers_)
        buffer->fill();
}

void StagedRequest::deliver() const {
    for (const auto& buffer : buffers_)
        buffer->deliver();
}

void StagedRequest::launch() {
    if (!is_persistent())
        return;
    fill();
    inner_->start();
}

void StagedRequest::report(mpi::Status& status) {
    deliver();
    if (is_persistent())
        inner_->complete();
    inner_->report(status);
}

// After an error a transfer may still be using its copy.
void finish_staged_accesses(int code, MPI_Win win, std::optional<int> target) {
    std::erase_if(staged_accesses(), [&](const auto& entry) {
        const StagedAccess& access = entry.second;
        if (access.win != win || access.target != target.value_or(access.target))
            return false;
        access.buffer->deliver();
        return code == MPI_SUCCESS;
    });
    has_staged_accesses = !staged_accesses().empty();
}

} // namespace tutti::c

using namespace tutti;

MPI_Request tutti_internal_keep_staging(abi::StagingBuffer* buffer, MPI_Request request, MPI_Win win, int target) {
    const c::Call call{library::lock, "MPI", abi::call_site(__builtin_return_address(0))};
    const std::shared_ptr<abi::StagingBuffer> owned(buffer);
    mpi::Request* found = mpi::Request::find(abi::index_of<mpi::Kind::request>(request));
    if ((found && found == &mpi::Request::already_done(found->channel())) || target == MPI_PROC_NULL) {
        owned->deliver();
        return request;
    }
    if (win != MPI_WIN_NULL) {
        c::staged_accesses().emplace(buffer, c::StagedAccess{win, target, owned});
        c::has_staged_accesses = true;
    }
    if (!found)
        return request;
    c::StagedRequest& staged = c::as_staged(*found);
    staged.add(owned);
    return abi::handle_of<mpi::Kind::request>(staged.index());
}

int tutti_internal_refuse_section(const char* call) {
    const c::Call named{library::lock, call, abi::call_site(__builtin_return_address(0))};
    return c::raise(Error(ErrorClass::buffer, "the array has gaps, but this call needs contiguous memory"), nullptr);
}
