#pragma once

#include "datatype/buffer.hpp"
#include "mpi/attributes.hpp"
#include "mpi/object.hpp"
#include "mpi/type/type_recipe.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace tutti::mpi {

/// An MPI datatype: a layout, and what the program knows it by. An operation keeps only the layout alive.
class Type final : public Object<Type, Kind::datatype> {
public:
    static constexpr const char* noun = "datatype";
    static constexpr ErrorClass invalid = ErrorClass::type;

    static Type* make_predefined(Index index);
    static Type& predefined(PredefinedType which) { return *find(static_cast<Index>(which)); }

    /// A type that MPI provides, which is committed.
    Type(datatype::DatatypeRef layout, Ref<const Recipe> recipe);
    /// A derived type. Throws if the recipe's arguments are out of range.
    explicit Type(Ref<const Recipe> recipe);

    const datatype::Datatype& layout() const { return *layout_; }
    bool is_committed() const { return committed_; }
    void commit() { committed_ = true; }
    Attributes& attributes() { return attributes_; }

    /// Null for a named type.
    const Recipe* recipe() const { return recipe_.get(); }
    Combiner combiner() const { return recipe_ ? recipe_->combiner : Combiner::named; }
    /// False for a named type and for a Fortran kind: the program cannot free those.
    bool is_derived() const { return combiner() != Combiner::named && combiner() < Combiner::f90_real; }

    std::string_view name() const;
    void set_name(std::string_view name) { name_ = name; }

    /// Gives the program a handle to a copy, with the attributes that choose to be copied.
    Index duplicate();
    /// Takes back a handle of the program's. The attributes go with the last one.
    void free();

private:
    Ref<const datatype::Datatype> layout_;
    bool committed_ = false;
    Ref<const Recipe> recipe_;
    std::optional<std::string> name_;
    Attributes attributes_;
};

} // namespace tutti::mpi
