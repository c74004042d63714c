#include "c/attributes.hpp"

#include "c/errors/error_codes.hpp"
#include "engine/liveness.hpp"
#include "mpi/comm/communicator.hpp"
#include "runtime/job.hpp"

#include <climits>

namespace tutti::c {
namespace {

using mpi::Communicator;

/// C gets a pointer to the value, so each key's has a place of its own.
template <int Key>
const AttributeValue* stored(int value) {
    static AttributeValue place = AttributeValue::from_integer(value);
    if (place.for_fortran() != value)
        place = AttributeValue::from_integer(value);
    return &place;
}

bool is_on_one_node() {
    return runtime::Job::current().own_share().holds_whole_job();
}

/// Every communicator has them, since one that comes from a session has no MPI_COMM_WORLD to ask.
std::optional<const AttributeValue*> communicator_attribute(int key) {
    switch (key) {
    case MPI_TAG_UB:
        return stored<MPI_TAG_UB>(INT_MAX);
    case MPI_HOST:
        return stored<MPI_HOST>(MPI_PROC_NULL);
    case MPI_IO:
        return stored<MPI_IO>(MPI_ANY_SOURCE);
    case MPI_WTIME_IS_GLOBAL:
        return stored<MPI_WTIME_IS_GLOBAL>(is_on_one_node() ? 1 : 0);
    case MPI_APPNUM:
        return stored<MPI_APPNUM>(runtime::Job::current().app_number());
    case MPI_LASTUSEDCODE:
        return stored<MPI_LASTUSEDCODE>(added_errors().highest_class());
    case MPI_UNIVERSE_SIZE:
        return stored<MPI_UNIVERSE_SIZE>(runtime::Job::current().universe_size());
    case MPIX_FT:
        return engine::survives_failures() ? stored<MPIX_FT>(1) : nullptr;
    default:
        return std::nullopt;
    }
}

std::optional<const AttributeValue*> window_attribute(const mpi::Attributes& attributes, int key) {
    switch (key) {
    case MPI_WIN_BASE:
        return attributes.find(mpi::WindowAttribute::base);
    case MPI_WIN_SIZE:
        return attributes.find(mpi::WindowAttribute::size);
    case MPI_WIN_DISP_UNIT:
        return attributes.find(mpi::WindowAttribute::disp_unit);
    case MPI_WIN_CREATE_FLAVOR:
        return attributes.find(mpi::WindowAttribute::create_flavor);
    case MPI_WIN_MODEL:
        return attributes.find(mpi::WindowAttribute::model);
    default:
        return std::nullopt;
    }
}

} // namespace

std::optional<const AttributeValue*> predefined_attribute(Kind kind, const mpi::Attributes& attributes, int key) {
    if (kind == Kind::comm)
        return communicator_attribute(key);
    return kind == Kind::win ? window_attribute(attributes, key) : std::nullopt;
}

int Comm_create_keyval(MPI_Comm_copy_attr_function* on_copy, MPI_Comm_delete_attr_function* on_delete, int* key,
                       void* state) {
    return create_keyval<Communicator>(on_copy, on_delete, key, state);
}

int Comm_free_keyval(int* key) {
    return free_keyval<Communicator>(key);
}

int Comm_set_attr(MPI_Comm comm, int key, void* value) {
    return set_attribute<Communicator>(comm, key, value);
}

int Comm_get_attr(MPI_Comm comm, int key, void* value, int* flag) {
    return get_attribute<Communicator>(comm, key, value, flag);
}

int Comm_delete_attr(MPI_Comm comm, int key) {
    return delete_attribute<Communicator>(comm, key);
}

int Type_create_keyval(MPI_Type_copy_attr_function* on_copy, MPI_Type_delete_attr_function* on_delete, int* key,
                       void* state) {
    return create_keyval<mpi::Type>(on_copy, on_delete, key, state);
}

int Type_free_keyval(int* key) {
    return free_keyval<mpi::Type>(key);
}

int Type_set_attr(MPI_Datatype type, int key, void* value) {
    return set_attribute<mpi::Type>(type, key, value);
}

int Type_get_attr(MPI_Datatype type, int key, void* value, int* flag) {
    return get_attribute<mpi::Type>(type, key, value, flag);
}

int Type_delete_attr(MPI_Datatype type, int key) {
    return delete_attribute<mpi::Type>(type, key);
}

} // namespace tutti::c
