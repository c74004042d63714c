#pragma once

#include "fortran/arguments.hpp"

// An attribute is a pointer in C and an integer in Fortran. C sees one that Fortran set as the address of that integer,
// and Fortran sees one that C set as its address (MPI 5.0, 19.3.7).
namespace tutti::fortran {

/// The address of a lasting copy of `value`.
void* to_attribute(MPI_Aint value);
MPI_Aint from_attribute(void* attribute);

/// MPICH's Fortran numbers the predefined keys differently from its C.
int to_keyval(MPI_Fint keyval);
MPI_Aint from_attribute(void* attribute, int keyval);

template <typename Integer>
class AttributeOut {
public:
    AttributeOut(Integer* value, int keyval, MPI_Fint* found) : value_(value), keyval_(keyval), found_(found) {
        *found = 0;
    }
    AttributeOut(const AttributeOut&) = delete;
    ~AttributeOut() {
        if (*found_ != 0)
            *value_ = static_cast<Integer>(from_attribute(attribute_, keyval_));
    }

    operator void*() { return static_cast<void*>(&attribute_); }

private:
    Integer* value_;
    int keyval_;
    MPI_Fint* found_;
    void* attribute_ = nullptr;
};

} // namespace tutti::fortran
