/* The ring of src/transport/shm: every packet is read once, whole and in order, over several laps.
 * With FAULT the seal is a plain store, and the check must fail. */
#define SLOTS 4
#define CREDIT_BATCH 2
#define PACKETS (3 * SLOTS + 1)

#define SEAL(position) ((position) % SLOTS)
#define PAYLOAD(position) (SLOTS + (position) % SLOTS)
#define RELEASED (2 * SLOTS)
#define CELLS (2 * SLOTS + 1)
#define LAP(position) (1 - (position) / SLOTS % 2)
#define WRITER 0
#define READER 1

#include "memory.pml"

active proctype writer() {
    byte written, credit;
    do
    :: written == PACKETS -> break
    :: written < PACKETS && written - credit == SLOTS ->
        d_step { LOAD(WRITER, RELEASED) != credit -> credit = LOAD(WRITER, RELEASED) }
    :: written < PACKETS && written - credit < SLOTS ->
        store(WRITER, PAYLOAD(written), written + 1);
#ifdef FAULT
        store(WRITER, SEAL(written), LAP(written));
#else
        store_release(WRITER, SEAL(written), LAP(written));
#endif
        written++
    od
}

active proctype reader() {
    byte next;
    do
    :: next == PACKETS -> break
    :: next < PACKETS && LOAD(READER, SEAL(next)) == LAP(next) ->
        assert(LOAD(READER, PAYLOAD(next)) == next + 1);
        next++;
        if
        :: next % CREDIT_BATCH == 0 -> store_release(READER, RELEASED, next)
        :: else
        fi
    od
}
