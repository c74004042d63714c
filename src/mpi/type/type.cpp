#include "mpi/type/type.hpp"

#include "mpi/type/type_catalogue.hpp"

namespace tutti::mpi {
namespace {

datatype::DatatypeRef layout_of(const Recipe& recipe) {
    std::vector<const datatype::Datatype*> parts;
    parts.reserve(recipe.types.size());
    for (const Ref<Type>& type : recipe.types)
        parts.push_back(&type->layout());
    return recipe.build(parts);
}

} // namespace

Type* Type::make_predefined(Index index) {
    if (index > static_cast<Index>(PredefinedType::mpi_ub))
        return nullptr;
    return new Type(predefined_layout(static_cast<PredefinedType>(index)), nullptr);
}

Type::Type(datatype::DatatypeRef layout, Ref<const Recipe> recipe)
    : layout_(std::move(layout)), committed_(true), recipe_(std::move(recipe)) {}

Type::Type(Ref<const Recipe> recipe) : layout_(layout_of(*recipe)), recipe_(std::move(recipe)) {}

std::string_view Type::name() const {
    if (name_)
        return *name_;
    return is_predefined() ? predefined_name(static_cast<PredefinedType>(index())) : "";
}

Index Type::duplicate() {
    const auto copy =
        make_ref<Type>(make_ref<Recipe>(Combiner::dup, false, std::vector<Count>{}, std::vector{Ref(this)}));
    copy->committed_ = committed_;
    const Index handle = copy->make_handle();
    try {
        attributes_.copy_to(copy->attributes_, index());
    } catch (...) {
        copy->free();
        throw;
    }
    return handle;
}

void Type::free() {
    if (!is_derived())
        fail(ErrorClass::type, "a predefined datatype cannot be freed");
    if (handles() == 0)
        fail(ErrorClass::type, "the datatype has already been freed");
    if (handles() == 1)
        attributes_.clear(index());
    free_handle();
}

} // namespace tutti::mpi
