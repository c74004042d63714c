#include "c/p2p/envelope.hpp"

namespace tutti::c {

int Test_cancelled(const MPI_Status* status, int* flag) {
    return guarded([&] { required(flag, "flag") = abi::status_cancelled(real_status(status)); });
}

int Status_set_cancelled(MPI_Status* status, int flag) {
    return guarded([&] { abi::set_status_cancelled(real_status(status), flag != 0); });
}

int Status_get_source(const MPI_Status* status, int* source) {
    return guarded([&] { required(source, "source") = real_status(status).MPI_SOURCE; });
}

int Status_set_source(MPI_Status* status, int source) {
    return guarded([&] { real_status(status).MPI_SOURCE = source; });
}

int Status_get_tag(const MPI_Status* status, int* tag) {
    return guarded([&] { required(tag, "tag") = real_status(status).MPI_TAG; });
}

int Status_set_tag(MPI_Status* status, int tag) {
    return guarded([&] { real_status(status).MPI_TAG = tag; });
}

int Status_get_error(const MPI_Status* status, int* error) {
    return guarded([&] { required(error, "error") = real_status(status).MPI_ERROR; });
}

int Status_set_error(MPI_Status* status, int error) {
    return guarded([&] { real_status(status).MPI_ERROR = error; });
}

} // namespace tutti::c
