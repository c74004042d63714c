/* The shuttle of src/transport/shm beside a ring: packets are read once, whole and in order, whichever way each takes.
 * With FAULT the reader looks at the shuttle before the ring, and the check must fail. */
#define PACKETS 4

#define SEAL(position) (position)
#define SHUTTLE_SEAL PACKETS
#define SHUTTLE_PAYLOAD (PACKETS + 1)
#define SHUTTLE_NEXT (PACKETS + 2)
#define CELLS (PACKETS + 3)
#define LEADER 0
#define FOLLOWER 1

#include "memory.pml"

/* The ring's payloads are modelled in ring.pml, so a seal here is the packet's number. */
active proctype leader() {
    byte sent, written;
end:
    do
    :: sent < PACKETS && LOAD(LEADER, SHUTTLE_SEAL) == 0 ->
        sent++;
        store(LEADER, SHUTTLE_PAYLOAD, sent);
        store(LEADER, SHUTTLE_NEXT, written);
        store_release(LEADER, SHUTTLE_SEAL, 1)
    :: sent < PACKETS ->
        sent++;
        store_release(LEADER, SEAL(written), sent);
        written++
    od
}

inline look_at_shuttle() {
    is_shuttled = !holds && LOAD(FOLLOWER, SHUTTLE_SEAL) == 1;
    is_shuttled = is_shuttled && LOAD(FOLLOWER, SHUTTLE_NEXT) == next
}

active proctype follower() {
    byte received, next, in_ring;
    bool holds, is_shuttled;
    do
    :: received == PACKETS -> break
    :: holds ->
        store(FOLLOWER, SHUTTLE_PAYLOAD, 0);
        store_release(FOLLOWER, SHUTTLE_SEAL, 0);
        holds = false
    :: received < PACKETS ->
#ifdef FAULT
        look_at_shuttle();
        in_ring = LOAD(FOLLOWER, SEAL(next));
#else
        in_ring = LOAD(FOLLOWER, SEAL(next));
        look_at_shuttle();
#endif
        if
        :: is_shuttled -> received++; assert(LOAD(FOLLOWER, SHUTTLE_PAYLOAD) == received); holds = true
        :: !is_shuttled && in_ring != 0 -> received++; assert(in_ring == received); next++
        :: else
        fi
    od
}
