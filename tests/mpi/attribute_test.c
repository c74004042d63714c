// ranks: 2
#include "harness.h"

#include <limits.h>
#include <string.h>

/// The values, which are strings, in the order of their deletion.
static char deleted[32];
static int refusal = MPI_SUCCESS;

static int note_deletion(MPI_Comm comm, int key, void* value, void* state) {
    (void)key, (void)state;
    int size, is_finalized;
    MPI_Comm_size(comm, &size);
    MPI_Finalized(&is_finalized);
    CHECK(!is_finalized);
    if (refusal == MPI_SUCCESS)
        strncat(deleted, value, 1);
    return refusal;
}

static int note_type_deletion(MPI_Datatype type, int key, void* value, void* state) {
    (void)type;
    return note_deletion(MPI_COMM_SELF, key, value, state);
}

static int copy_state(MPI_Comm comm, int key, void* state, void* value, void* copy, int* flag) {
    (void)comm, (void)key, (void)value;
    *(void**)copy = state;
    *flag = 1;
    return state ? MPI_SUCCESS : MPI_ERR_NO_SPACE;
}

static void check_deleted(const char* want) {
    CHECK_STR_EQ(deleted, want);
    deleted[0] = '\0';
}

/// The key is freed at once, so it lives by the attribute alone.
static int attach(MPI_Comm comm, MPI_Comm_copy_attr_function* on_copy, void* state, char* value) {
    int key;
    MPI_Comm_create_keyval(on_copy, note_deletion, &key, state);
    MPI_Comm_set_attr(comm, key, value);
    const int number = key;
    MPI_Comm_free_keyval(&key);
    CHECK_EQ(key, MPI_KEYVAL_INVALID);
    return number;
}

static MPI_Comm new_communicator(void) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return comm;
}

TEST(callbacks_decide_what_a_duplicate_gets) {
    MPI_Comm comm = new_communicator(), copy;
    attach(comm, MPI_COMM_DUP_FN, NULL, "a");
    attach(comm, MPI_COMM_NULL_COPY_FN, NULL, "b");
    attach(comm, copy_state, "C", "c");
    MPI_Comm_dup(comm, &copy);
    MPI_Comm_free(&comm);
    check_deleted("cba");
    MPI_Comm_free(&copy);
    check_deleted("Ca");
}

TEST(a_failed_callback_loses_nothing) {
    MPI_Comm comm = new_communicator(), copy;
    attach(comm, MPI_COMM_DUP_FN, NULL, "a");
    attach(comm, copy_state, NULL, "b");
    CHECK_ERROR_CLASS(MPI_Comm_dup(comm, &copy), MPI_ERR_NO_SPACE);
    CHECK(copy == MPI_COMM_NULL);
    check_deleted("a");
    refusal = MPI_ERR_QUOTA;
    CHECK_ERROR_CLASS(MPI_Comm_free(&comm), MPI_ERR_QUOTA);
    refusal = MPI_SUCCESS;
    MPI_Comm_free(&comm);
    check_deleted("ba");
}

TEST(a_new_value_deletes_the_old) {
    int key, found;
    char* value;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_deletion, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, "a");
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, "b");
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    CHECK(found && *value == 'b');
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    CHECK(!found);
    check_deleted("ab");
    CHECK_ERROR_CLASS(MPI_Type_set_attr(MPI_INT, key, "c"), MPI_ERR_KEYVAL);
    const int stale = key;
    MPI_Comm_free_keyval(&key);
    CHECK_ERROR_CLASS(MPI_Comm_set_attr(MPI_COMM_WORLD, stale, "c"), MPI_ERR_KEYVAL);
}

static int delete_another(MPI_Comm comm, int key, void* value, void* state) {
    (void)key, (void)state;
    return MPI_Comm_delete_attr(comm, *(int*)value);
}

TEST(a_callback_may_delete_other_attributes) {
    MPI_Comm comm = new_communicator();
    int victim = attach(comm, MPI_COMM_DUP_FN, NULL, "a"), key;
    attach(comm, MPI_COMM_DUP_FN, NULL, "b");
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_another, &key, NULL);
    MPI_Comm_set_attr(comm, key, &victim);
    MPI_Comm_free(&comm);
    check_deleted("ab");
    MPI_Comm_free_keyval(&key);
}

static int free_own_key(MPI_Comm comm, int key, void* value, void* state) {
    (void)comm, (void)value, (void)state;
    return MPI_Comm_free_keyval(&key);
}

TEST(each_deletion_may_free_the_key) {
    int key;
    MPI_Comm comm = new_communicator(), copy;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, free_own_key, &key, NULL);
    MPI_Comm_set_attr(comm, key, NULL);
    MPI_Comm_dup(comm, &copy);
    CHECK_EQ(MPI_Comm_free(&comm), MPI_SUCCESS);
    CHECK_EQ(MPI_Comm_free(&copy), MPI_SUCCESS);
    CHECK_ERROR_CLASS(MPI_Comm_free_keyval(&key), MPI_ERR_KEYVAL);
}

static int refuse_copy(MPI_Datatype type, int key, void* state, void* value, void* copy, int* flag) {
    (void)type;
    return copy_state(MPI_COMM_NULL, key, state, value, copy, flag);
}

TEST(a_failed_duplicate_of_a_datatype_is_null) {
    int key;
    MPI_Datatype copy = MPI_INT;
    MPI_Type_create_keyval(refuse_copy, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
    MPI_Type_set_attr(MPI_SHORT, key, NULL);
    CHECK_ERROR_CLASS(MPI_Type_dup(MPI_SHORT, &copy), MPI_ERR_NO_SPACE);
    CHECK(copy == MPI_DATATYPE_NULL);
    MPI_Type_free_keyval(&key);
}

TEST(datatypes_copy_and_delete_attributes) {
    int key;
    MPI_Datatype type, copy;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, note_type_deletion, &key, NULL);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_attr(type, key, "t");
    MPI_Type_dup(type, &copy);
    MPI_Type_free_keyval(&key);
    MPI_Type_free(&type);
    MPI_Type_free(&copy);
    check_deleted("tt");
}

TEST(predefined_attributes_are_read_only) {
    const int keys[] = {MPI_TAG_UB, MPI_IO, MPI_APPNUM}, values[] = {INT_MAX, MPI_ANY_SOURCE, 0};
    for (int each = 0; each < 3; ++each) {
        int *value, found;
        MPI_Comm_get_attr(MPI_COMM_WORLD, keys[each], &value, &found);
        CHECK(found && *value == values[each]);
        CHECK_ERROR_CLASS(MPI_Comm_set_attr(MPI_COMM_WORLD, keys[each], value), MPI_ERR_KEYVAL);
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    run_tests(argc, argv);
    attach(MPI_COMM_SELF, MPI_COMM_NULL_COPY_FN, NULL, "a");
    attach(MPI_COMM_WORLD, MPI_COMM_NULL_COPY_FN, NULL, "w");
    attach(MPI_COMM_SELF, MPI_COMM_NULL_COPY_FN, NULL, "b");
    MPI_Finalize();
    check_deleted("baw");
    return 0;
}
