#pragma once

#include "mpi/type/type.hpp"

#include <optional>
#include <string_view>

// The types that MPI provides. Fortran's have the sizes of gfortran's default kinds.
namespace tutti::mpi {

datatype::DatatypeRef predefined_layout(PredefinedType type);
std::string_view predefined_name(PredefinedType type);

/// The pair type that MPI_MINLOC takes for such a value and index, or null if there is none.
Type* pair_type(const Type& value, const Type& index);

enum class TypeClass { integer, real, complex, logical };

/// Throws ErrorClass::arg if Fortran has no such type.
Type& type_of_size(TypeClass type_class, Count size);

/// The type of the kind that selected_real_kind or selected_int_kind gives. `combiner` is one of the three f90 ones,
/// and `numbers` the call's arguments: the precision, unless it is an integer, and the range. A negative one asks for
/// nothing. The same arguments give the same type, which has its one handle.
Type& fortran_kind(Combiner combiner, const std::vector<Count>& numbers);

} // namespace tutti::mpi
