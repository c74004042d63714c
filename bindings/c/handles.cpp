// Conversions of handles and statuses between C, Fortran and plain integers. MPI_*_c2f and MPI_*_f2c share these.
#include "abi/abi.hpp"

#include <cstring>

namespace tutti::c {
namespace {

template <mpi::Kind K>
int to_integer(abi::Handle<K> handle) {
    return abi::to_fortran<K>(abi::index_of<K>(handle));
}

template <mpi::Kind K>
abi::Handle<K> from_integer(int integer) {
    return abi::handle_of<K>(abi::from_fortran<K>(integer));
}

/// A status has the same bytes in every language, though Fortran's may be less aligned.
int copy_status(const void* from, void* to) {
    if (from == nullptr || from == MPI_STATUS_IGNORE || to == nullptr || to == MPI_STATUS_IGNORE)
        return MPI_ERR_ARG;
    std::memmove(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}

} // namespace

int Comm_toint(MPI_Comm comm) {
    return to_integer<mpi::Kind::comm>(comm);
}

MPI_Comm Comm_fromint(int comm) {
    return from_integer<mpi::Kind::comm>(comm);
}

int Errhandler_toint(MPI_Errhandler errhandler) {
    return to_integer<mpi::Kind::errhandler>(errhandler);
}

MPI_Errhandler Errhandler_fromint(int errhandler) {
    return from_integer<mpi::Kind::errhandler>(errhandler);
}

int File_toint(MPI_File file) {
    return to_integer<mpi::Kind::file>(file);
}

MPI_File File_fromint(int file) {
    return from_integer<mpi::Kind::file>(file);
}

int Group_toint(MPI_Group group) {
    return to_integer<mpi::Kind::group>(group);
}

MPI_Group Group_fromint(int group) {
    return from_integer<mpi::Kind::group>(group);
}

int Info_toint(MPI_Info info) {
    return to_integer<mpi::Kind::info>(info);
}

MPI_Info Info_fromint(int info) {
    return from_integer<mpi::Kind::info>(info);
}

int Message_toint(MPI_Message message) {
    return to_integer<mpi::Kind::message>(message);
}

MPI_Message Message_fromint(int message) {
    return from_integer<mpi::Kind::message>(message);
}

int Op_toint(MPI_Op op) {
    return to_integer<mpi::Kind::op>(op);
}

MPI_Op Op_fromint(int op) {
    return from_integer<mpi::Kind::op>(op);
}

int Request_toint(MPI_Request request) {
    return to_integer<mpi::Kind::request>(request);
}

MPI_Request Request_fromint(int request) {
    return from_integer<mpi::Kind::request>(request);
}

int Session_toint(MPI_Session session) {
    return to_integer<mpi::Kind::session>(session);
}

MPI_Session Session_fromint(int session) {
    return from_integer<mpi::Kind::session>(session);
}

int Type_toint(MPI_Datatype type) {
    return to_integer<mpi::Kind::datatype>(type);
}

MPI_Datatype Type_fromint(int type) {
    return from_integer<mpi::Kind::datatype>(type);
}

int Win_toint(MPI_Win win) {
    return to_integer<mpi::Kind::win>(win);
}

MPI_Win Win_fromint(int win) {
    return from_integer<mpi::Kind::win>(win);
}

int Status_c2f(const MPI_Status* from, MPI_Fint* to) {
    return copy_status(from, to);
}

int Status_c2f08(const MPI_Status* from, MPI_F08_status* to) {
    return copy_status(from, to);
}

int Status_f2c(const MPI_Fint* from, MPI_Status* to) {
    return copy_status(from, to);
}

int Status_f2f08(const MPI_Fint* from, MPI_F08_status* to) {
    return copy_status(from, to);
}

int Status_f082c(const MPI_F08_status* from, MPI_Status* to) {
    return copy_status(from, to);
}

int Status_f082f(const MPI_F08_status* from, MPI_Fint* to) {
    return copy_status(from, to);
}

} // namespace tutti::c
