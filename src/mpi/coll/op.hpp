#pragma once

#include "datatype/reduction.hpp"
#include "mpi/type/type.hpp"

#include <functional>

namespace tutti::mpi {

class Op final : public Object<Op, Kind::op> {
public:
    static constexpr const char* noun = "operation";
    static constexpr ErrorClass invalid = ErrorClass::op;

    /// An ABI's thunk round the program's function. It gets the index of the datatype.
    using Function = std::function<void(void* in, void* in_out, Count count, Index type)>;

    static Op* make_predefined(Index index);

    explicit Op(datatype::Operation operation) : operation_(operation) {}
    /// `function` is never given more than `count_limit` elements at once.
    Op(Function function, Count count_limit, bool is_commutative);

    /// For a user's operation that is not in use yet.
    void replace_function(Function function, Count count_limit);

    datatype::Operation operation() const { return operation_; }
    bool is_commutative() const {
        return function_ ? function_->is_commutative() : operation_ < datatype::Operation::replace;
    }

    /// For a reduction. Throws ErrorClass::op if the operation is not defined on the type, or is only for accumulates.
    /// A user's function runs engine::Unlocked. An accumulate makes its own Reduction, from operation().
    datatype::Reduction bind(Type& type) const {
        if (operation_ < datatype::Operation::replace) [[likely]]
            return {operation_, type.layout()};
        if (!function_)
            fail(ErrorClass::op, "{} is only for one-sided accumulates", name_of(operation_));
        return {*function_, type.layout(), type};
    }

private:
    datatype::Operation operation_ = datatype::Operation::user;
    Ref<const datatype::UserFunction> function_;
};

} // namespace tutti::mpi
