/* Tutti's registry: typed values under (job, rank, key), shared by a job and the jobs that it spawns.
 *
 * Any thread may call these functions, with or without MPI_Init. Each returns TUTTI_OK or one of the errors below.
 * A timeout is in seconds; 0 does not wait, and TUTTI_FOREVER does not stop. Keys that start with "tutti." are Tutti's.
 */
#ifndef TUTTI_H
#define TUTTI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C */

enum {
    TUTTI_OK = 0,
    TUTTI_ERR_ARGUMENT = 1,
    TUTTI_ERR_NOT_FOUND = 2,
    TUTTI_ERR_EXISTS = 3,
    TUTTI_ERR_TYPE = 4,
    TUTTI_ERR_LIMIT = 5, /* A key has at most 4 KiB, a value 16 MiB, and the whole registry 256 MiB. */
    TUTTI_ERR_TIMEOUT = 6,
    TUTTI_ERR_ENDED = 7, /* The owner has ended, or was cleaned up during the wait. */
    TUTTI_ERR_OTHER = 8
};

#define TUTTI_FOREVER (-1.0)

/* As a rank: the job itself, whose values last until its last process ends. A rank's go when the rank ends. */
#define TUTTI_JOB (-1)
/* To list, subscribe or clean up: the job and all its ranks. To list or subscribe: every job. */
#define TUTTI_ANY_RANK (-2)
#define TUTTI_ANY_JOB 0

typedef struct tutti_owner {
    uint32_t job;
    int32_t rank;
} tutti_owner;

typedef enum tutti_type {
    TUTTI_NONE = 0,
    TUTTI_INTEGER = 1,
    TUTTI_REAL = 2,
    TUTTI_TEXT = 3,
    TUTTI_BYTES = 4
} tutti_type;

/* Only the fields of its type count. */
typedef struct tutti_value {
    tutti_type type;
    int64_t integer;
    double real;
    const char* text;
    const void* bytes;
    size_t size; /* Of bytes. In a result also of text, without its final zero. */
} tutti_value;

/* A result. One call of tutti_free releases an entry, or an array of them, with the keys and values. */
typedef struct tutti_entry {
    tutti_owner owner;
    const char* key;
    tutti_value value;
} tutti_entry;

typedef struct tutti_watch tutti_watch;

/* Says what went wrong in this thread's last failed call. */
const char* tutti_last_error(void);
void tutti_free(tutti_entry* entries);

/* This process, and the number of ranks in its job. Either pointer may be null. */
int tutti_self(tutti_owner* self, int* job_size);

int tutti_put(tutti_owner owner, const char* key, const tutti_value* value);
/* Waits for the key to have a value. Gives TUTTI_ERR_NOT_FOUND if the timeout is 0, or else TUTTI_ERR_TIMEOUT. */
int tutti_get(tutti_owner owner, const char* key, double timeout, tutti_entry** entry);
int tutti_delete(tutti_owner owner, const char* key);
/* Adds to an integer, which starts at 0. `sum` may be null. */
int tutti_add(tutti_owner owner, const char* key, int64_t amount, int64_t* sum);
/* The entries whose keys start with `prefix`, ordered by owner and key. */
int tutti_list(tutti_owner owner, const char* prefix, tutti_entry** entries, size_t* count);
/* Removes the owner's values, watches and published names. Whoever waits on them gets TUTTI_ERR_ENDED. */
int tutti_clean_up(tutti_owner owner);

/* A watch for the present entries under `prefix`, and then each change. A deletion comes with the type TUTTI_NONE. */
int tutti_subscribe(tutti_owner owner, const char* prefix, tutti_watch** watch);
/* A watch that fires once, when the integer under `key` is at least `count`. */
int tutti_trigger(tutti_owner owner, const char* key, int64_t count, tutti_watch** watch);
/* Takes a watch's next entry. A watch is for one thread at a time. */
int tutti_watch_next(tutti_watch* watch, double timeout, tutti_entry** entry);
void tutti_watch_free(tutti_watch* watch);

typedef enum tutti_action {
    TUTTI_PUT = 0,
    TUTTI_CREATE = 1, /* A put that gives TUTTI_ERR_EXISTS if the key has a value. */
    TUTTI_ADD = 2,
    TUTTI_GET = 3, /* It does not wait. */
    TUTTI_DELETE = 4,
    TUTTI_LIST = 5,
    TUTTI_CLEAN_UP = 6,
    TUTTI_SUBSCRIBE = 7,
    TUTTI_TRIGGER = 8
} tutti_action;

typedef struct tutti_operation {
    tutti_action action;
    tutti_owner owner;
    const char* key;   /* Or prefix. Null stands for "". */
    tutti_value value; /* To put or create; or the integer to add or to trigger at. */
    /* Results, null where there are none. */
    tutti_entry* found;
    size_t found_count;
    tutti_watch* watch;
} tutti_operation;

/* A compound command: one message and one reply. The operations are applied in order, with nothing between them, and
 * if one fails none is. */
int tutti_execute(tutti_operation* operations, size_t count);

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
