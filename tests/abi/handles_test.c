// ranks: 1
#include "harness.h"

#include <string.h>

#define CHECK_ROUND_TRIP(Kind, handle) CHECK(MPI_##Kind##_f2c(MPI_##Kind##_c2f(handle)) == (handle))

TEST(predefined_handles_survive_fortran) {
    CHECK_ROUND_TRIP(Comm, MPI_COMM_NULL);
    CHECK_ROUND_TRIP(Comm, MPI_COMM_WORLD);
    CHECK_ROUND_TRIP(Comm, MPI_COMM_SELF);
    CHECK_ROUND_TRIP(Type, MPI_DATATYPE_NULL);
    CHECK_ROUND_TRIP(Type, MPI_C_FLOAT_COMPLEX);
    CHECK_ROUND_TRIP(Type, MPI_LONG_DOUBLE_INT);
    CHECK_ROUND_TRIP(Op, MPI_NO_OP);
    CHECK_ROUND_TRIP(Errhandler, MPI_ERRORS_RETURN);
    CHECK_ROUND_TRIP(File, MPI_FILE_NULL);
    CHECK_ROUND_TRIP(Group, MPI_GROUP_EMPTY);
    CHECK_ROUND_TRIP(Info, MPI_INFO_ENV);
    CHECK_ROUND_TRIP(Message, MPI_MESSAGE_NO_PROC);
    CHECK_ROUND_TRIP(Request, MPI_REQUEST_NULL);
    CHECK_ROUND_TRIP(Win, MPI_WIN_NULL);
}

TEST(new_handles_survive_fortran) {
    enum { count = 300 };
    MPI_Request requests[count];
    for (int i = 0; i < count; ++i) {
        MPI_Recv_init(NULL, 0, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
        CHECK_ROUND_TRIP(Request, requests[i]);
        CHECK(MPI_Request_c2f(requests[i]) != MPI_Request_c2f(MPI_REQUEST_NULL));
    }
    for (int i = 0; i < count; ++i)
        MPI_Request_free(&requests[i]);
}

TEST(a_visibly_wrong_handle_is_refused) {
    int size = 0;
    CHECK_ERROR_CLASS(MPI_Comm_size((MPI_Comm)0, &size), MPI_ERR_COMM);
    CHECK_ERROR_CLASS(MPI_Comm_size((MPI_Comm)MPI_INT, &size), MPI_ERR_COMM);
    CHECK_ERROR_CLASS(MPI_Comm_size(MPI_Comm_f2c(-7), &size), MPI_ERR_COMM);
    CHECK_ERROR_CLASS(MPI_Send(&size, 1, (MPI_Datatype)MPI_SUM, 0, 0, MPI_COMM_SELF), MPI_ERR_TYPE);
}

TEST(a_status_survives_fortran) {
    char sent[5] = "abcd";
    char received[9];
    MPI_Status status;
    MPI_Sendrecv(sent, 5, MPI_CHAR, 0, 7, received, 9, MPI_CHAR, 0, 7, MPI_COMM_SELF, &status);
    MPI_Fint in_fortran[sizeof status / sizeof(MPI_Fint)];
    MPI_Status_c2f(&status, in_fortran);
    memset(&status, 0xff, sizeof status);
    MPI_Status_f2c(in_fortran, &status);
    int count = 0;
    MPI_Get_count(&status, MPI_CHAR, &count);
    CHECK_EQ(count, 5);
    CHECK_EQ(status.MPI_TAG, 7);
}

TEST(the_hidden_fields_of_a_status_are_independent) {
    const MPI_Count many = (MPI_Count)5 << 32 | 3;
    MPI_Status status;
    MPI_Status_set_cancelled(&status, 1);
    MPI_Status_set_elements_x(&status, MPI_BYTE, many);
    int cancelled = 0;
    MPI_Test_cancelled(&status, &cancelled);
    CHECK_EQ(cancelled, 1);
    MPI_Status_set_cancelled(&status, 0);
    MPI_Count elements = 0;
    MPI_Get_elements_x(&status, MPI_BYTE, &elements);
    CHECK_EQ(elements, many);
}

#ifdef MPI_ABI_VERSION
TEST(a_predefined_handles_integer_is_its_value) {
    CHECK_EQ(MPI_Comm_toint(MPI_COMM_WORLD), 0x101);
    CHECK(MPI_Type_fromint(0x209) == MPI_INT);
}
#endif
