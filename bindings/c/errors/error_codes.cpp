#include "c/errors/error_codes.hpp"

#include "c/arguments.hpp"
#include "mpi/errors/error_text.hpp"

namespace tutti::c {
namespace {

/// The classes that the core never throws.
constexpr std::pair<int, const char*> other_classes[]{
    {MPI_T_ERR_CANNOT_INIT, "MPI_T_ERR_CANNOT_INIT: the tool interface cannot start"},
    {MPI_T_ERR_NOT_ACCESSIBLE, "MPI_T_ERR_NOT_ACCESSIBLE: not accessible now"},
    {MPI_T_ERR_NOT_INITIALIZED, "MPI_T_ERR_NOT_INITIALIZED: the tool interface is not initialised"},
    {MPI_T_ERR_NOT_SUPPORTED, "MPI_T_ERR_NOT_SUPPORTED: not supported"},
    {MPI_T_ERR_MEMORY, "MPI_T_ERR_MEMORY: out of memory"},
    {MPI_T_ERR_INVALID, "MPI_T_ERR_INVALID: invalid argument"},
    {MPI_T_ERR_INVALID_INDEX, "MPI_T_ERR_INVALID_INDEX: invalid index"},
    {MPI_T_ERR_INVALID_ITEM, "MPI_T_ERR_INVALID_ITEM: invalid item"},
    {MPI_T_ERR_INVALID_SESSION, "MPI_T_ERR_INVALID_SESSION: invalid session of performance variables"},
    {MPI_T_ERR_INVALID_HANDLE, "MPI_T_ERR_INVALID_HANDLE: invalid handle"},
    {MPI_T_ERR_INVALID_NAME, "MPI_T_ERR_INVALID_NAME: no such name"},
    {MPI_T_ERR_OUT_OF_HANDLES, "MPI_T_ERR_OUT_OF_HANDLES: no handle is left"},
    {MPI_T_ERR_OUT_OF_SESSIONS, "MPI_T_ERR_OUT_OF_SESSIONS: no session is left"},
    {MPI_T_ERR_CVAR_SET_NOT_NOW, "MPI_T_ERR_CVAR_SET_NOT_NOW: the variable cannot be set now"},
    {MPI_T_ERR_CVAR_SET_NEVER, "MPI_T_ERR_CVAR_SET_NEVER: the variable can no longer be set"},
    {MPI_T_ERR_PVAR_NO_WRITE, "MPI_T_ERR_PVAR_NO_WRITE: the variable cannot be written or reset"},
    {MPI_T_ERR_PVAR_NO_STARTSTOP, "MPI_T_ERR_PVAR_NO_STARTSTOP: the variable cannot be started or stopped"},
    {MPI_T_ERR_PVAR_NO_ATOMIC, "MPI_T_ERR_PVAR_NO_ATOMIC: the variable cannot be read and reset at once"},
    {MPI_ERR_LASTCODE, "MPI_ERR_LASTCODE: the last predefined error code"},
};

std::string required_text(int code, const char* name) {
    std::optional<std::string> found = text_of_code(code);
    if (!found)
        fail(ErrorClass::arg, "{} is {}, which is no error class or code", name, code);
    return std::move(*found);
}

int class_of_code(int code, const char* name) {
    required_text(code, name);
    const auto* added = added_errors().find(code);
    return added ? added->error_class : code;
}

} // namespace

mpi::AddedErrors& added_errors() {
    static Immortal<mpi::AddedErrors> errors(MPI_ERR_LASTCODE);
    return *errors;
}

std::optional<std::string> text_of_code(int code) {
    if (const std::optional<ErrorClass> predefined = abi::error_class(code))
        return mpi::describe(*predefined);
    if (const auto* added = added_errors().find(code))
        return added->text.value_or("");
    for (const auto& [number, meaning] : other_classes)
        if (number == code)
            return meaning;
    return {};
}

int Error_class(int code, int* error_class) {
    return guarded([&] { required(error_class, "errorclass") = class_of_code(code, "errorcode"); });
}

int Error_string(int code, char* string, int* length) {
    return guarded([&] {
        required(length, "resultlen") =
            copy_text(required_text(code, "errorcode"), &required(string, "string"), MPI_MAX_ERROR_STRING);
    });
}

int Add_error_class(int* error_class) {
    return guarded([&] {
        required(error_class, "errorclass");
        *error_class = added_errors().add_class();
    });
}

int Add_error_code(int error_class, int* code) {
    return guarded([&] {
        required(code, "errorcode");
        if (error_class == MPI_SUCCESS || class_of_code(error_class, "errorclass") != error_class)
            fail(ErrorClass::arg, "errorclass is {}, which is no class of errors", error_class);
        *code = added_errors().add_code(error_class);
    });
}

int Add_error_string(int code, const char* string) {
    return guarded(
        [&] { added_errors().set_text(code, text_within(string, MPI_MAX_ERROR_STRING, "string", ErrorClass::arg)); });
}

int Remove_error_class(int error_class) {
    return guarded([&] { added_errors().remove_class(error_class); });
}

int Remove_error_code(int code) {
    return guarded([&] { added_errors().remove_code(code); });
}

int Remove_error_string(int code) {
    return guarded([&] { added_errors().remove_text(code); });
}

} // namespace tutti::c
