// The functions of MPICH's C++ bindings that a plain program needs, and that are neither in its header nor virtual.
#include "cxx/classes.hpp"

#include <array>

using tutti::cxx::Object;

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming)
namespace MPI {

/// The header defines its functions, which work on this layout.
struct Exception {
    explicit Exception(int code) : code(code) {}
    virtual ~Exception() = default;

    int code;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
};

/// Op::Init. The class is generated.
void initialise_op(Object<MPI_Op>* op, User_function* function,
                   bool commutes) asm("_ZN3MPI2Op4InitEPFvPKvPviRKNS_8DatatypeEEb");

void initialise_op(Object<MPI_Op>* op, User_function* function, bool commutes) {
    const auto replaced = [](void*, void*, int*, MPI_Datatype*) { tutti::cxx::missing_function(); };
    if (MPI_Op_create(replaced, commutes ? 1 : 0, &op->handle) == MPI_SUCCESS)
        tutti::cxx::set_operation(op->handle, reinterpret_cast<tutti::cxx::Slot>(function));
}

/// The header calls this after a C function has failed, which has already run the error handler.
void MPIR_Call_world_errhand(int /*code*/) {}

void Init(int& count, char**& arguments) {
    MPI_Init(&count, &arguments);
}

void Init() {
    MPI_Init(nullptr, nullptr);
}

int Init_thread(int required) {
    int provided = MPI_THREAD_SINGLE;
    MPI_Init_thread(nullptr, nullptr, required, &provided);
    return provided;
}

int Init_thread(int& /*count*/, char**& /*arguments*/, int required) {
    return Init_thread(required);
}

void Finalize() {
    MPI_Finalize();
}

bool Is_initialized() {
    int flag = 0;
    MPI_Initialized(&flag);
    return flag != 0;
}

bool Is_finalized() {
    int flag = 0;
    MPI_Finalized(&flag);
    return flag != 0;
}

void Get_processor_name(char* name, int& length) {
    MPI_Get_processor_name(name, &length);
}

int Get_error_class(int code) {
    int error_class = MPI_ERR_UNKNOWN;
    MPI_Error_class(code, &error_class);
    return error_class;
}

void Get_error_string(int code, char* text, int& length) {
    MPI_Error_string(code, text, &length);
}

double Wtime() {
    return MPI_Wtime();
}

double Wtick() {
    return MPI_Wtick();
}

} // namespace MPI
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop

void tutti::cxx::throw_exception(int code) {
    throw MPI::Exception(code);
}
