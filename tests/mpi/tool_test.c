// ranks: 2
// shuffle: 1, since it counts eager messages
#include "harness.h"

#include <string.h>

static MPI_T_cvar_handle eager_limit;

static MPI_T_pvar_handle meter(MPI_T_pvar_session session, const char* name, int variable_class) {
    MPI_T_pvar_handle handle;
    int index, count;
    CHECK_EQ(MPI_T_pvar_get_index(name, variable_class, &index), MPI_SUCCESS);
    CHECK_EQ(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count), MPI_SUCCESS);
    return handle;
}

static unsigned long long reading(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    unsigned long long value;
    CHECK_EQ(MPI_T_pvar_read(session, handle, &value), MPI_SUCCESS);
    return value;
}

static void send_to_self(int bytes) {
    static char out[4096], in[4096];
    MPI_Sendrecv(out, bytes, MPI_CHAR, 0, 0, in, bytes, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

TEST(counters_see_the_setting_that_was_written) {
    MPI_T_pvar_session session;
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle sent = meter(session, "tutti_messages_sent", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle announced = meter(session, "tutti_messages_announced", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle level = meter(session, "tutti_unexpected_bytes", MPI_T_PVAR_CLASS_LEVEL);
    send_to_self(1);
    CHECK_EQ(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES), MPI_SUCCESS);
    send_to_self(1000);
    send_to_self(1001);
    MPI_T_pvar_stop(session, sent);
    send_to_self(1);
    CHECK_EQ(reading(session, sent), 2);
    CHECK_EQ(reading(session, announced), 1);
    MPI_T_pvar_reset(session, sent);
    CHECK_EQ(reading(session, sent), 0);
    CHECK_EQ(MPI_T_pvar_stop(session, level), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQ(MPI_T_pvar_reset(session, level), MPI_T_ERR_PVAR_NO_WRITE);
    MPI_T_pvar_session_free(&session);
    CHECK_EQ(MPI_T_pvar_start(session, sent), MPI_T_ERR_INVALID_SESSION);
}

TEST(settings_are_fixed_once_mpi_has_started) {
    MPI_Count limit = 0;
    CHECK_EQ(MPI_T_cvar_write(eager_limit, &limit), MPI_T_ERR_CVAR_SET_NEVER);
    MPI_T_cvar_read(eager_limit, &limit);
    CHECK_EQ(limit, 1000);
}

TEST(categories_hold_every_variable) {
    int categories, variables, index;
    MPI_T_category_get_num(&categories);
    MPI_T_cvar_get_num(&variables);
    for (int category = 0; category < categories; ++category) {
        char name[64];
        int length = sizeof name, held;
        MPI_T_category_get_info(category, name, &length, NULL, NULL, &held, NULL, NULL);
        CHECK_EQ(length, strlen(name) + 1);
        MPI_T_category_get_index(name, &index);
        CHECK_EQ(index, category);
        variables -= held;
    }
    CHECK_EQ(variables, 0);
    CHECK_EQ(MPI_T_category_get_cvars(categories, 1, &index), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQ(MPI_T_cvar_get_index("nothing", &index), MPI_T_ERR_INVALID_NAME);
}

#if MPI_VERSION >= 5
static void note_size(MPI_T_event_instance event, MPI_T_event_registration from, MPI_T_cb_safety safety, void* size) {
    (void)from, (void)safety;
    CHECK_EQ(MPI_T_event_read(event, 1, size), MPI_SUCCESS);
}

static void note_end(MPI_T_event_registration from, MPI_T_cb_safety safety, void* size) {
    (void)from, (void)safety;
    *(MPI_Count*)size = -1;
}

TEST(a_tool_hears_of_new_communicators) {
    MPI_T_event_registration registration;
    MPI_Count size = 0;
    MPI_Comm comm;
    int index;
    MPI_T_event_get_index("tutti_communicator_created", &index);
    MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration);
    MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_NULL, &size, note_size);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    CHECK_EQ(size, world_size);
    MPI_Comm_free(&comm);
    MPI_T_event_handle_free(registration, &size, note_end);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    CHECK_EQ(size, -1);
    MPI_Comm_free(&comm);
}
#endif

int main(int argc, char** argv) {
    int index, count;
    CHECK_EQ(MPI_T_cvar_get_num(&count), MPI_T_ERR_NOT_INITIALIZED);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &count);
    MPI_T_cvar_get_index("TUTTI_EAGER_LIMIT", &index);
    MPI_T_cvar_handle_alloc(index, NULL, &eager_limit, &count);
    CHECK_EQ(MPI_T_cvar_write(eager_limit, &(MPI_Count){-1}), MPI_T_ERR_INVALID);
    CHECK_EQ(MPI_T_cvar_write(eager_limit, &(MPI_Count){1000}), MPI_SUCCESS);
    MPI_Init(&argc, &argv);
    run_tests(argc, argv);
    MPI_Finalize();
    CHECK_EQ(MPI_T_finalize(), MPI_SUCCESS);
    CHECK_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
    return 0;
}
