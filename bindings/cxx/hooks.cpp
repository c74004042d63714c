#include "cxx/hooks.hpp"

#include "c/call.hpp"
#include "c/guard.hpp"
#include "mpi/coll/op.hpp"

#include <limits>

using namespace tutti;

int tutti_internal_redirect_operation(MPI_Op handle, TuttiOperationThunk* thunk, void (*function)()) {
    const c::Call call{library::lock, "MPI::Op::Init", __builtin_return_address(0)};
    const auto redirected = [=](void* in, void* in_out, Count count, Index type) {
        thunk(in, in_out, static_cast<int>(count), abi::handle_of<mpi::Kind::datatype>(type), function);
    };
    return c::guarded(handle, [&](mpi::Op& op) { op.replace_function(redirected, std::numeric_limits<int>::max()); });
}

MPI_Errhandler tutti_internal_create_errhandler(void (*function)(int code)) {
    const c::Call call{library::lock, "MPI::ERRORS_THROW_EXCEPTIONS", __builtin_return_address(0)};
    return c::new_handle(make_ref<mpi::Errhandler>(std::nullopt, [=](Index /*object*/, int& code) { function(code); }));
}
