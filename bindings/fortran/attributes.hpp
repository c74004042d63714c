#pragma once

#include "abi/fortran_attributes.hpp"
#include "fortran/arguments.hpp"

// The arguments of attribute calls: see abi/fortran_attributes.hpp.
namespace tutti::fortran {

/// MPICH's Fortran numbers the predefined keys differently from its C.
int to_keyval(MPI_Fint keyval);

/// An attribute's value or a key's closure, at an address that C knows for Fortran's.
template <typename T>
class Marked {
public:
    explicit Marked(const T& value) : value_(value) { tutti_internal_fortran_argument = &value_; }
    Marked(const Marked&) = delete;
    ~Marked() { tutti_internal_fortran_argument = outer_; }

    operator void*() { return &value_; }
    const T& value() const { return value_; }

private:
    T value_;
    const void* outer_ = tutti_internal_fortran_argument;
};

template <typename Integer>
class AttributeOut {
public:
    AttributeOut(Integer* value, MPI_Fint* found) : value_(value), found_(found) { *found = 0; }
    AttributeOut(const AttributeOut&) = delete;
    ~AttributeOut() {
        if (*found_ != 0)
            *value_ = static_cast<Integer>(attribute_.value());
    }

    operator void*() { return attribute_; }

private:
    Integer* value_;
    MPI_Fint* found_;
    Marked<MPI_Aint> attribute_{0};
};

} // namespace tutti::fortran
