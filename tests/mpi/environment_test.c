// ranks: 2
#include "harness.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char* value_of(MPI_Info info, const char* key) {
    static char value[MPI_MAX_INFO_VAL + 1];
    int found;
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
    return found ? value : "absent";
}

static const char* text_of(int code) {
    static char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    CHECK_EQ(length, strlen(text));
    return text;
}

TEST(info_keeps_keys_in_order) {
    MPI_Info info, copy;
    char key[MPI_MAX_INFO_KEY + 1] = {0}, value[4];
    int count, found;
    MPI_Info_create(&info);
    MPI_Info_set(info, "z", "old");
    MPI_Info_set(info, "a", "");
    MPI_Info_set(info, "z", "longer");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "z");
    CHECK_STR_EQ(value_of(info, "z"), "absent");
    MPI_Info_get_nkeys(copy, &count);
    MPI_Info_get_nthkey(copy, 0, key);
    CHECK(count == 2 && strcmp(key, "z") == 0);
    MPI_Info_get(copy, "z", 3, value, &found);
    CHECK_STR_EQ(value, "lon");
#if MPI_VERSION >= 4
    count = 3;
    MPI_Info_get_string(copy, "z", &count, value, &found);
    CHECK(count == 7 && strcmp(value, "lo") == 0);
#endif
    CHECK_ERROR_CLASS(MPI_Info_delete(info, "z"), MPI_ERR_INFO_NOKEY);
    CHECK_ERROR_CLASS(MPI_Info_get_nthkey(info, 1, key), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Info_set(info, memset(key, 'k', MPI_MAX_INFO_KEY), ""), MPI_ERR_INFO_KEY);
    CHECK_ERROR_CLASS(MPI_Info_set(MPI_INFO_NULL, "a", ""), MPI_ERR_INFO);
    MPI_Info_free(&info);
    MPI_Info_free(&copy);
    CHECK(info == MPI_INFO_NULL);
}

TEST(the_environment_describes_the_launch) {
    char host[256], name[MPI_MAX_PROCESSOR_NAME];
    int length;
    gethostname(host, sizeof host);
    MPI_Get_processor_name(name, &length);
    CHECK_STR_EQ(name, host);
    CHECK_STR_EQ(value_of(MPI_INFO_ENV, "host"), host);
    CHECK_STR_EQ(value_of(MPI_INFO_ENV, "maxprocs"), "2");
    CHECK(strstr(value_of(MPI_INFO_ENV, "command"), "environment_test"));
    // The launcher asks for no level, and the keys do not change when MPI starts.
    CHECK_STR_EQ(value_of(MPI_INFO_ENV, "thread_level"), "absent");
    const double before = MPI_Wtime();
    usleep(1000);
    CHECK(MPI_Wtime() > before && MPI_Wtick() > 0);
}

static MPI_Comm failed_on;
static int failed_with;

static void note_error(MPI_Comm* comm, int* code, ...) {
    failed_on = *comm;
    failed_with = *code;
}

TEST(a_handler_is_inherited_and_outlives_its_handle) {
    MPI_Comm comm, child;
    MPI_Errhandler handler;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_split(comm, 0, 0, &child);
    MPI_Comm_free(&comm);
    CHECK_EQ(MPI_Send(NULL, 0, MPI_INT, 99, 0, child), MPI_ERR_RANK);
    CHECK(failed_on == child && failed_with == MPI_ERR_RANK);
    CHECK(strstr(text_of(MPI_ERR_RANK), "MPI_Send: dest is 99"));
    CHECK_EQ(MPI_Comm_call_errhandler(child, MPI_ERR_IO), MPI_SUCCESS);
    CHECK_EQ(failed_with, MPI_ERR_IO);
    MPI_Comm_free(&child);
}

static void forgive(MPI_Comm* comm, int* code, ...) {
    failed_on = *comm;
    *code = MPI_SUCCESS;
}

TEST(a_call_returns_the_code_that_its_handler_leaves) {
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_errhandler(forgive, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    CHECK_EQ(MPI_Send(NULL, 0, MPI_INT, 99, 0, comm), MPI_SUCCESS);
    CHECK(failed_on == comm);
    MPI_Comm_free(&comm);
}

TEST(programs_add_classes_and_codes) {
    int added, code, found, *last;
    MPI_Add_error_class(&added);
    MPI_Add_error_code(added, &code);
    MPI_Add_error_string(code, "out of cheese");
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK(added > MPI_ERR_LASTCODE && *last == added);
    MPI_Error_class(code, &found);
    CHECK_EQ(found, added);
    CHECK_STR_EQ(text_of(added), "");
    CHECK_STR_EQ(text_of(code), "out of cheese");
    CHECK_ERROR_CLASS(MPI_Add_error_string(MPI_ERR_IO, "mine"), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Add_error_code(code, &found), MPI_ERR_ARG);
#if MPI_VERSION >= 5
    CHECK_ERROR_CLASS(MPI_Remove_error_class(added), MPI_ERR_ARG);
    MPI_Remove_error_string(code);
    MPI_Remove_error_code(code);
    MPI_Remove_error_class(added);
    CHECK_ERROR_CLASS(MPI_Error_class(code, &found), MPI_ERR_ARG);
#endif
}

#if MPI_VERSION >= 5
TEST(the_abi_describes_itself) {
    MPI_Info info;
    int major, minor, truth, falsehood, is_set;
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == MPI_ABI_VERSION && minor == MPI_ABI_SUBVERSION);
    MPI_Abi_get_info(&info);
    CHECK_EQ(atoi(value_of(info, "mpi_aint_size")), sizeof(MPI_Aint));
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_info(&info);
    CHECK_EQ(atoi(value_of(info, "mpi_integer_size")), sizeof(MPI_Fint));
    CHECK_ERROR_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_booleans(sizeof truth, &truth, &falsehood, &is_set);
    CHECK(is_set && truth == 1 && falsehood == 0);
}

TEST(buffers_may_lie_on_a_cuda_or_hip_device) {
    CHECK_EQ(MPIX_Query_cuda_support() & MPIX_Query_hip_support() & MPIX_Query_rocm_support(), 1);
    CHECK_EQ(MPIX_Query_ze_support(), 0);
    int by_hip = 0, by_ze = 1;
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &by_hip), MPIX_GPU_query_support(MPIX_GPU_SUPPORT_ZE, &by_ze);
    CHECK(by_hip && !by_ze);
}
#endif
