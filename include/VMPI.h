/* Partitions: several programs share one job, and exchange data while they run.
 *
 * A call that acts returns VMPI_SUCCESS, or else says why on the standard error and returns VMPI_ERROR or VMPI_MEM.
 * A call that asks returns its answer; while VMPI is not in force, that is VMPI_ERROR, MPI_COMM_NULL or null.
 * A job rank is a rank in VMPI_Get_vmpi_comm(). Threads may call as MPI's thread level allows.
 */
#ifndef VMPI_H
#define VMPI_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg, readability-identifier-naming): this is C */
#pragma GCC visibility push(default)

enum { VMPI_SUCCESS = 0, VMPI_ERROR = -1, VMPI_MEM = -2 };

/* ---- Partitions ---- */

/* Names the caller's partition for each later VMPI_Init. With no name, or an empty one, it is the command line. */
int VMPI_Set_partition_name(const char* name);
/* Has VMPI_Init turn the last ranks of a job of one partition into partition 1, called `name`. They run the function,
 * finalise, and exit with its result. They are VMPI_RATIO (0 to 0.5, by default 0.5) of the job, and at least one. */
int VMPI_Set_trampoline(int (*function)(int, char**), const char* name);

/* Collective over the job, after MPI_Init. Ranks with the same name form a partition. Both arguments may be null. */
int VMPI_Init(int* argc, char*** argv);
/* Frees the descriptions and communicators. It does not wait for other ranks. */
int VMPI_Release(void);
/* 1 from VMPI_Init until VMPI_Release or MPI_Finalize, and otherwise 0. */
int VMPI_Enabled(void);

typedef struct VMPI_Partition_desc {
    int id; /* From 0, in the order of the partitions' lowest ranks. */
    int size;
    int root_id; /* Its lowest job rank. */
    char* name;
    char* program_name;      /* The root's argv[0]. */
    char* command_line;      /* The root's arguments, argv[0] too, joined by spaces. */
    MPI_Comm partition_comm; /* MPI_COMM_NULL unless the caller is a member. */
} VMPI_Partition_desc;

int VMPI_Get_partition_count(void);
int VMPI_Get_partition_id(void);
MPI_Comm VMPI_Get_partition_comm(void);
/* The whole job, even where each program has its own MPI_COMM_WORLD. */
MPI_Comm VMPI_Get_vmpi_comm(void);

/* Null if there is no such partition. A description is VMPI's, and lasts until VMPI_Release. */
VMPI_Partition_desc* VMPI_Get_desc(void);
VMPI_Partition_desc* VMPI_Get_desc_by_id(int id);
VMPI_Partition_desc* VMPI_Get_desc_by_name(const char* name);

/* These print to the caller's standard output. */
int VMPI_Display_desc(const VMPI_Partition_desc* desc);
int VMPI_Display_descs(void);

/* After each VMPI_Init, the tags from 32768 to 65535 in turn, and then VMPI_ERROR. */
int VMPI_get_new_tag(void);

/* ---- Maps ---- */

/* How each rank of the larger partition, or on a tie the one with the higher id, gets a rank of the smaller. */
typedef enum VMPI_Map_mode {
    VMPI_MAP_ROUND_ROBIN, /* Rank i gets rank i modulo the size. */
    VMPI_MAP_FIXED,       /* Rank i gets rank i. The sizes must be equal. */
    VMPI_MAP_RANDOM,      /* As evenly as round robin, in a random order. */
    VMPI_MAP_SAME_NODE    /* The least used rank on its own node or, if there is none, on any. */
} VMPI_Map_mode;

/* It starts zeroed. */
typedef struct VMPI_Map {
    int count;
    int* ranks; /* Job ranks, sorted, with any duplicates. */
} VMPI_Map;

/* Collective over the caller's partition and `target`, which names the caller's in turn. Adds the caller's partners to
 * the map. After an error the map is as it was. */
int VMPI_Map_partitions(int target, VMPI_Map_mode mode, VMPI_Map* map);
int VMPI_Print_map(const VMPI_Map* map);
/* Leaves the map zeroed. */
int VMPI_Map_free(VMPI_Map* map);

/* ---- Streams ---- */

typedef struct VMPI_Stream VMPI_Stream;

typedef enum VMPI_Stream_mode {
    VMPI_STREAM_READ,
    VMPI_STREAM_WRITE,        /* With no credit, it waits. */
    VMPI_STREAM_WRITE_OR_DROP /* With no credit, it drops the block and counts it. */
} VMPI_Stream_mode;

typedef struct VMPI_Block {
    const void* data; /* Null if there is no block. It is valid until the next read or close. */
    size_t bytes;
    int source; /* The writer's job rank. */
} VMPI_Block;

/* Opens one end of a stream with the map's ranks, and does not wait. The other ends give the same tag, block size and
 * credits. Each end holds `credits` blocks for each other end. A writer's blocks go to its readers in turn. */
int VMPI_Stream_open(const VMPI_Map* map, int tag, VMPI_Stream_mode mode, size_t block_bytes, int credits,
                     VMPI_Stream** stream);
/* Sets *stream to null. A writer waits until its blocks are in the readers' buffers; a reader discards blocks until its
 * writers have closed. */
int VMPI_Stream_close(VMPI_Stream** stream);

/* Sends a copy of the data as one block. A dropped block is no error, but one for a reader that has died is. */
int VMPI_Stream_write(VMPI_Stream* stream, const void* data, size_t bytes);
/* The same without the copy: fill *block, unless it is null and so dropped, and commit the bytes that are used. */
int VMPI_Stream_reserve(VMPI_Stream* stream, void** block);
int VMPI_Stream_commit(VMPI_Stream* stream, size_t bytes);

/* Waits for a block from any writer; each writer's come in order. There is none once all have closed or died. If one
 * has died, that last call returns VMPI_ERROR, and `source` names it. */
int VMPI_Stream_read(VMPI_Stream* stream, VMPI_Block* block);
/* The same, but it gives no block rather than wait. *ended says whether there will be no more. */
int VMPI_Stream_try_read(VMPI_Stream* stream, VMPI_Block* block, int* ended);

/* How many blocks this writer has dropped, or this reader's writers that have closed. */
int VMPI_Stream_dropped(const VMPI_Stream* stream, long long* count);

/* ---- Events ---- */

typedef enum VMPI_Event_kind {
    VMPI_EVENT_CALL,    /* One for each call that may communicate or wait, after the events of what it did. */
    VMPI_EVENT_SEND,    /* In the call that starts it. */
    VMPI_EVENT_RECEIVE, /* In the call that completes it. */
    VMPI_EVENT_PUT,
    VMPI_EVENT_GET,
    VMPI_EVENT_COLLECTIVE, /* In the call that starts it. The bytes are the caller's, and the peer is the root. */
    VMPI_EVENT_FILE
} VMPI_Event_kind;

typedef struct VMPI_Event {
    double begin, end; /* Of the call, by the writer's MPI_Wtime. */
    long long bytes;
    VMPI_Event_kind kind;
    int peer; /* A job rank, or -1. */
    int tag;
    char call[44]; /* As "MPI_Send". */
    char site[48]; /* As "solver+0x12ab", which addr2line resolves. A long one lacks its start. */
} VMPI_Event;

/* For the program that has mpiexec's --analyser, once, and collective over its partition. The job's other programs wait
 * for it as they start. It maps the partition to each of theirs, and opens a stream for reading from the partners that
 * that adds to the map. Each block is an array of the events of its source. A program waits for a slow reader, and
 * closes its end in its finalize. */
int VMPI_Subscribe(VMPI_Map_mode mode, VMPI_Map* map, VMPI_Stream** stream);

#pragma GCC visibility pop
/* NOLINTEND(modernize-use-using, modernize-redundant-void-arg, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
