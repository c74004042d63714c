// The functions of MPICH's C++ bindings that a plain program needs, and that its header does not define.
#include "cxx/classes.hpp"

using tutti::cxx::Object;

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming)
namespace MPI {

struct Op : Object<MPI_Op> {
    void Init(User_function* function, bool commutes);
};

struct Comm : Object<MPI_Comm> {
    void Call_errhandler(int code) const;
};

void Op::Init(User_function* function, bool commutes) {
    const auto replaced = [](void*, void*, int*, MPI_Datatype*) { tutti::cxx::missing_function(); };
    if (MPI_Op_create(replaced, commutes ? 1 : 0, &handle) == MPI_SUCCESS)
        tutti::cxx::set_operation(handle, reinterpret_cast<tutti::cxx::Slot>(function));
}

void Comm::Call_errhandler(int code) const {
    MPI_Comm_call_errhandler(handle, code);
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

double Wtime() {
    return MPI_Wtime();
}

double Wtick() {
    return MPI_Wtick();
}

} // namespace MPI
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
