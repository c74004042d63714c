#pragma once

#include "datatype/reduction.hpp"
#include "mpi/type.hpp"

namespace tutti::mpi {

class Op final : public Object<Op, Kind::op> {
public:
    static constexpr const char* noun = "operation";
    static constexpr ErrorClass invalid = ErrorClass::op;

    static Op* make_predefined(Index index);

    /// Throws ErrorClass::op if the operation is not defined on the type. A user's function runs engine::Unlocked.
    datatype::Reduction bind(Type& type);
};

} // namespace tutti::mpi
