#pragma once

#include "base/error.hpp"

namespace tutti::mpi {

/// Such as "MPI_ERR_RANK".
const char* name_of(ErrorClass error_class);

/// A call returns the bare class as its code, since programs compare codes with classes. So the details of the latest
/// error are kept here, for MPI_Error_string.
void remember_error(ErrorClass error_class, std::string message);

/// The class's name and meaning, and the details if the latest error was of this class.
std::string describe(ErrorClass error_class);

} // namespace tutti::mpi
