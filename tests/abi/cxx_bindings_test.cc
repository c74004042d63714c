// A program in the C++ bindings that MPI 3.0 removed, built against a peer's header. Its calls go through references,
// and so through the tables of virtual functions.
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <string>

#define CHECK(condition) ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(1)))

static void multiply(const void* in, void* in_out, int count, const MPI::Datatype& type) {
    for (int i = 0; i < count && type.Get_size() == sizeof(int); ++i)
        static_cast<int*>(in_out)[i] *= static_cast<const int*>(in)[i];
}

static void operations_call_the_program(const MPI::Intracomm& world, MPI::Op& op) {
    op.Init(multiply, true);
    int product = world.Get_rank() + 2;
    world.Allreduce(MPI::IN_PLACE, &product, 1, MPI::INT, op);
    CHECK(product == 2 * 3 * 4 && op.Is_commutative());
    op.Free();
}

static void messages_have_datatypes_requests_and_statuses(const MPI::Comm& self, const MPI::Datatype& element) {
    MPI::Datatype pair = element.Create_contiguous(2);
    MPI::Datatype& type = pair;
    type.Commit();
    int length = 0;
    MPI::Datatype contents[1];
    type.Get_contents(1, 0, 1, &length, nullptr, contents);
    CHECK(length == 2 && contents[0] == MPI::DOUBLE && type.Pack_size(1, self) >= 16);

    const double sent[2] = {1, 2};
    double got[2] = {};
    MPI::Status status;
    MPI::Prequest&& request = self.Send_init(sent, 1, type, 0, 5);
    request.Start();
    self.Probe(0, 5);
    self.Recv(got, 1, type, MPI::ANY_SOURCE, MPI::ANY_TAG, status);
    request.Wait();
    request.Free();
    type.Free();
    CHECK(got[1] == 2 && status.Get_tag() == 5 && pair == MPI::DATATYPE_NULL);
}

static void communicators_make_others(const MPI::Intracomm& world) {
    const int rank = world.Get_rank();
    const int sizes[2] = {3, 1};
    const bool periods[2] = {true, false};
    MPI::Cartcomm&& ring = world.Create_cart(2, sizes, periods, false);
    int source = 0;
    int dest = 0;
    ring.Shift(0, 1, source, dest);
    CHECK(dest == (rank + 1) % 3 && ring.Sub(periods).Get_dim() == 1);
    int found[2] = {};
    int place[2] = {};
    bool wraps[2] = {false, true};
    ring.Get_topo(2, found, wraps, place);
    CHECK(found[0] == 3 && wraps[0] && !wraps[1] && place[0] == rank);

    MPI::Comm& copy = static_cast<MPI::Comm&>(ring).Clone();
    CHECK(copy.Get_topology() == MPI::CART && dynamic_cast<MPI::Cartcomm*>(&copy) != nullptr);
    copy.Free();
    delete &copy;

    MPI::Intracomm&& half = world.Split(rank % 2, 0);
    MPI::Intercomm&& both = half.Create_intercomm(0, world, 1 - rank % 2, 0);
    CHECK(both.Is_inter() && both.Get_remote_group().Get_size() == 1 + rank % 2 && both.Merge(true).Get_size() == 3);

    const int ones[3] = {1, 1, 1};
    const int offsets[3] = {0, 4, 8};
    const MPI::Datatype types[3] = {MPI::INT, MPI::INT, MPI::INT};
    const int sent[3] = {rank, rank, rank};
    int got[3] = {};
    world.Alltoallw(sent, ones, offsets, types, got, ones, offsets, types);
    CHECK(got[1] == 1 && got[2] == 2);
}

template <typename Call>
static int class_thrown_by(Call call) {
    try {
        call();
    } catch (MPI::Exception error) {
        CHECK(std::strlen(error.Get_error_string()) > 0);
        return error.Get_error_class();
    }
    return MPI::SUCCESS;
}

static void errors_are_thrown(MPI::Intracomm& world, const char* program) {
    int cell = world.Get_rank();
    world.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    CHECK(world.Get_errhandler() == MPI::ERRORS_THROW_EXCEPTIONS);
    CHECK(class_thrown_by([&] { world.Send(&cell, 1, MPI::INT, 99, 0); }) == MPI::ERR_RANK);
    CHECK(class_thrown_by([&] { world.Dup().Bcast(&cell, 1, MPI::INT, 99); }) == MPI::ERR_ROOT);

    MPI::Win&& window = MPI::Win::Create(&cell, sizeof cell, sizeof cell, MPI::INFO_NULL, world);
    window.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    CHECK(class_thrown_by([&] { window.Unlock(0); }) == MPI_ERR_RMA_SYNC);
    int got = -1;
    window.Lock(MPI::LOCK_SHARED, 2, 0);
    window.Get(&got, 1, MPI::INT, 2, 0, 1, MPI::INT);
    window.Unlock(2);
    window.Free();
    CHECK(got == 2);

    MPI::File&& file = MPI::File::Open(world, program, MPI::MODE_RDONLY, MPI::INFO_NULL);
    file.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    char magic[4] = {};
    file.Read_at(1, magic, 3, MPI::CHAR);
    CHECK(std::string(magic) == "ELF" && file.Get_amode() == MPI::MODE_RDONLY);
    CHECK(class_thrown_by([&] { file.Write(magic, 1, MPI::CHAR); }) != MPI::SUCCESS);
    file.Close();
    CHECK(std::uncaught_exceptions() == 0);
}

int main(int argc, char** argv) {
    MPI::Init(argc, argv);
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    CHECK(std::strstr(version, "Tutti") != nullptr);

    MPI::Intracomm world = MPI::COMM_WORLD.Dup();
    MPI::Op op;
    operations_call_the_program(world, op);
    messages_have_datatypes_requests_and_statuses(MPI::COMM_SELF, MPI::DOUBLE);
    communicators_make_others(MPI::COMM_WORLD);
    errors_are_thrown(world, argv[0]);
    MPI::Finalize();
}
