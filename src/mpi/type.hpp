#pragma once

#include "datatype/buffer.hpp"
#include "mpi/attributes.hpp"
#include "mpi/object.hpp"

namespace tutti::mpi {

/// An MPI datatype: a layout, and what the program knows it by. An operation keeps only the layout alive.
class Type final : public Object<Type, Kind::datatype> {
public:
    static constexpr const char* noun = "datatype";
    static constexpr ErrorClass invalid = ErrorClass::type;

    static Type* make_predefined(Index index);

    const datatype::Datatype& layout() const { return *layout_; }
    bool is_committed() const { return committed_; }
    Attributes& attributes() { return attributes_; }

private:
    Ref<const datatype::Datatype> layout_;
    bool committed_ = false;
    Attributes attributes_;
};

} // namespace tutti::mpi
