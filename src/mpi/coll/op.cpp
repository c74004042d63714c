#include "mpi/coll/op.hpp"

#include "engine/progress/call.hpp"

#include <algorithm>

namespace tutti::mpi {
namespace {

using datatype::Operation;

class ProgramFunction final : public datatype::UserFunction {
public:
    ProgramFunction(Op::Function function, Count count_limit, bool is_commutative)
        : UserFunction(is_commutative), function_(std::move(function)), count_limit_(count_limit) {}

    void call(const std::byte* in, const datatype::Buffer& in_out, RefCounted& context) const override {
        const Index type = static_cast<Type&>(context).index();
        const engine::Unlocked unlocked;
        for (Count done = 0; done < in_out.count;) {
            const datatype::Buffer piece = in_out.slice(done, std::min(in_out.count - done, count_limit_));
            function_(datatype::displace(in, done * in_out.type->extent()), piece.base, piece.count, type);
            done += piece.count;
        }
    }

private:
    Op::Function function_;
    Count count_limit_;
};

constexpr Operation operation_of(PredefinedOp op) {
    return static_cast<Operation>(static_cast<Index>(op) - 1);
}

static_assert(operation_of(PredefinedOp::mpi_sum) == Operation::sum &&
                  operation_of(PredefinedOp::mpi_no_op) == Operation::no_op,
              "PredefinedOp and Operation have one order");

} // namespace

Op* Op::make_predefined(Index index) {
    const auto op = static_cast<PredefinedOp>(index);
    return op <= PredefinedOp::mpi_no_op ? new Op(operation_of(op)) : nullptr;
}

Op::Op(Function function, Count count_limit, bool is_commutative)
    : function_(make_ref<ProgramFunction>(std::move(function), count_limit, is_commutative)) {}

void Op::replace_function(Function function, Count count_limit) {
    function_ = make_ref<ProgramFunction>(std::move(function), count_limit, is_commutative());
}

} // namespace tutti::mpi
