#include "abi/fortran_attributes.hpp"

__thread const void* tutti_internal_fortran_argument = nullptr;
