#include "mpi/coll/op.hpp"
#include "c/coll/operand_type.hpp"

#include <limits>

namespace tutti::c {
namespace {

using mpi::Op;

template <typename Length>
int create(void (*function)(void*, void*, Length*, MPI_Datatype*), int commutes, MPI_Op* made) {
    return guarded([&] {
        const auto thunk = [function = &required(function, "user_fn")](void* in, void* in_out, Count count,
                                                                       Index type) {
            auto length = static_cast<Length>(count);
            MPI_Datatype handle = abi::handle_of<Kind::datatype>(type);
            function(in, in_out, &length, &handle);
        };
        MPI_Op& handle = required(made, "op");
        handle = new_handle(make_ref<Op>(thunk, std::numeric_limits<Length>::max(), commutes != 0));
    });
}

} // namespace

int Op_create(MPI_User_function* function, int commutes, MPI_Op* made) {
    return create(function, commutes, made);
}

int Op_create_c(MPI_User_function_c* function, int commutes, MPI_Op* made) {
    return create(function, commutes, made);
}

int Op_commutative(MPI_Op handle, int* commutes) {
    return guarded(handle, [&](Op& op) { required(commutes, "commute") = op.is_commutative(); });
}

int Op_free(MPI_Op* handle) {
    return guarded([&] {
        auto& op = object<Op>(required(handle, "op"));
        if (op.is_predefined())
            fail(ErrorClass::op, "{} is predefined, and cannot be freed", name_of(op.operation()));
        free_handle(op, *handle);
    });
}

int Reduce_local(const void* in, void* in_out, Count count, MPI_Datatype type, MPI_Op handle) {
    return guarded(handle, [&](Op& op) {
        mpi::Type& elements = operand_type(type, handle);
        const Buffer left = buffer(in, count, elements, "inbuf");
        const Buffer right = buffer(in_out, count, elements, "inoutbuf");
        if (in == in_out && left.bytes() > 0)
            fail(ErrorClass::buffer, "inbuf and inoutbuf are the same buffer");
        datatype::Reduction reduction = op.bind(elements);
        if (left.type->is_on_gpu() || right.type->is_on_gpu())
            reduction.allow_gpu_memory();
        reduction.apply(left.base, right.base, right.base, count);
    });
}

} // namespace tutti::c
