// A program in the C++ bindings that MPI 3.0 removed, built against a peer's header.
#include <mpi.h>

#include <cstring>

static void multiply(const void* in, void* in_out, int count, const MPI::Datatype& type) {
    for (int i = 0; i < count && type == MPI::INT; ++i)
        static_cast<int*>(in_out)[i] *= static_cast<const int*>(in)[i];
}

int main(int argc, char** argv) {
    MPI::Init(argc, argv);
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);

    MPI::Intracomm world = MPI::COMM_WORLD.Dup();
    MPI::Op op;
    op.Init(multiply, true);
    int product = world.Get_rank() + 2;
    world.Allreduce(MPI::IN_PLACE, &product, 1, MPI::INT, op);
    op.Free();

    MPI::Datatype pair = MPI::DOUBLE.Create_contiguous(2);
    pair.Commit();
    const double sent[2] = {1, 2};
    double got[2] = {};
    MPI::Status status;
    MPI::Request request = MPI::COMM_SELF.Isend(sent, 1, pair, 0, 5);
    MPI::COMM_SELF.Recv(got, 1, pair, MPI::ANY_SOURCE, MPI::ANY_TAG, status);
    request.Wait();
    pair.Free();
    MPI::Finalize();

    const bool right = product == 2 * 3 * 4 && got[1] == 2 && status.Get_tag() == 5 && pair == MPI::DATATYPE_NULL;
    return right && std::strstr(version, "Tutti") != nullptr ? 0 : 1;
}
