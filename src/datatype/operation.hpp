// The GPUs' kernels use this too, so it includes nothing.
#pragma once

namespace tutti::datatype {

/// `replace` gives its left operand and `no_op` its right: an accumulate's origin is on the left.
enum class Operation : unsigned char {
    sum,
    min,
    max,
    prod,
    band,
    bor,
    bxor,
    land,
    lor,
    lxor,
    minloc,
    maxloc,
    replace,
    no_op,
    user,
};

} // namespace tutti::datatype
