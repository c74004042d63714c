// Any C++ file that includes Open MPI 4's mpi.h holds the classes' tables of virtual functions, and so names these.
#include "cxx/classes.hpp"

using tutti::cxx::Object;

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming)
namespace MPI {

/// The header defines its functions, which work on this layout.
struct Exception {
    explicit Exception(int code) : code(code) {
        int length = 0;
        MPI_Error_class(code, &error_class);
        MPI_Error_string(code, text, &length);
    }
    Exception(const Exception& other) : Exception(other.code) {}
    ~Exception() { delete[] text; }

    int code;
    char* text = new char[MPI_MAX_ERROR_STRING]{};
    int error_class = MPI_ERR_UNKNOWN;
};

struct Datatype : Object<MPI_Datatype> {
    void Free();
};

struct Comm_Null : Object<MPI_Comm> {};

/// The class is abstract, so a derived one's constructor sets the table.
struct Comm : Comm_Null {
    Comm();
    explicit Comm(const Comm_Null& other);
};

struct Win : Object<MPI_Win> {
    void Free();
};

struct File : Object<MPI_File> {
    void Close();
};

Comm::Comm() : Comm_Null{{nullptr, MPI_COMM_NULL}} {}

Comm::Comm(const Comm_Null& other) : Comm_Null(other) {}

void Datatype::Free() {
    MPI_Type_free(&handle);
}

void Win::Free() {
    MPI_Win_free(&handle);
}

void File::Close() {
    MPI_File_close(&handle);
}

/// MPI::Init calls this, but there is nothing to prepare.
void InitializeIntercepts() {}

} // namespace MPI
// NOLINTEND(readability-identifier-naming)

/// MPI::Op::Init creates an operation with this function, and at once replaces it through the next.
extern "C" void ompi_mpi_cxx_op_intercept() {
    tutti::cxx::missing_function();
}

extern "C" void ompi_op_set_cxx_callback(MPI_Op op, tutti::cxx::Slot function) {
    tutti::cxx::set_operation(op, function);
}
#pragma GCC visibility pop

void tutti::cxx::throw_exception(int code) {
    throw MPI::Exception(code);
}
