#pragma once

#include "mpi/errors/added_errors.hpp"

namespace tutti::c {

mpi::AddedErrors& added_errors();

/// What MPI_Error_string gives. Nothing if the number is no error code.
std::optional<std::string> text_of_code(int code);

} // namespace tutti::c
