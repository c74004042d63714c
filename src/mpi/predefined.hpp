#pragma once

#include "base/pool.hpp"

// The pool indices of MPI's predefined objects. Each is named like its handle, in lower case; index 0 is the null
// handle.
namespace tutti::mpi {

/// The kinds of handle. Each has a pool of its own.
enum class Kind { comm, datatype, errhandler, file, group, info, message, op, request, session, win };

inline constexpr Index null_index = 0;

enum class PredefinedComm : Index { mpi_comm_world = 1, mpi_comm_self };
enum class PredefinedGroup : Index { mpi_group_empty = 1 };
enum class PredefinedInfo : Index { mpi_info_env = 1 };
enum class PredefinedMessage : Index { mpi_message_no_proc = 1 };
enum class PredefinedErrhandler : Index { mpi_errors_are_fatal = 1, mpi_errors_abort, mpi_errors_return };

enum class PredefinedOp : Index {
    mpi_sum = 1,
    mpi_min,
    mpi_max,
    mpi_prod,
    mpi_band,
    mpi_bor,
    mpi_bxor,
    mpi_land,
    mpi_lor,
    mpi_lxor,
    mpi_minloc,
    mpi_maxloc,
    mpi_replace,
    mpi_no_op,
};

enum class PredefinedType : Index {
    mpi_aint = 1,
    mpi_count,
    mpi_offset,
    mpi_packed,
    mpi_short,
    mpi_int,
    mpi_long,
    mpi_long_long,
    mpi_unsigned_short,
    mpi_unsigned,
    mpi_unsigned_long,
    mpi_unsigned_long_long,
    mpi_float,
    mpi_c_float_complex,
    mpi_cxx_float_complex,
    mpi_double,
    mpi_c_double_complex,
    mpi_cxx_double_complex,
    mpi_logical,
    mpi_integer,
    mpi_real,
    mpi_complex,
    mpi_double_precision,
    mpi_double_complex,
    mpi_character,
    mpi_long_double,
    mpi_c_long_double_complex,
    mpi_cxx_long_double_complex,
    mpi_float_int,
    mpi_double_int,
    mpi_long_int,
    mpi_2int,
    mpi_short_int,
    mpi_long_double_int,
    mpi_2real,
    mpi_2double_precision,
    mpi_2integer,
    mpi_c_bool,
    mpi_cxx_bool,
    mpi_wchar,
    mpi_int8_t,
    mpi_uint8_t,
    mpi_char,
    mpi_signed_char,
    mpi_unsigned_char,
    mpi_byte,
    mpi_int16_t,
    mpi_uint16_t,
    mpi_int32_t,
    mpi_uint32_t,
    mpi_int64_t,
    mpi_uint64_t,
    mpi_logical1,
    mpi_integer1,
    mpi_logical2,
    mpi_integer2,
    mpi_real2,
    mpi_logical4,
    mpi_integer4,
    mpi_real4,
    mpi_complex4,
    mpi_logical8,
    mpi_integer8,
    mpi_real8,
    mpi_complex8,
    mpi_logical16,
    mpi_integer16,
    mpi_real16,
    mpi_complex16,
    mpi_complex32,
    mpi_2complex,
    mpi_2double_complex,
    mpix_c_float16,
    mpix_bfloat16,
    mpi_lb,
    mpi_ub,
};

} // namespace tutti::mpi
