/* The reply slot of src/transport/shm beside a ring: packets are read once, whole and in order, whichever way each takes.
 * With FAULT the reader looks at the reply slot before the ring, and the check must fail. */
#define PACKETS 4

#define SEAL(position) (position)
#define REPLY_SLOT_SEAL PACKETS
#define REPLY_SLOT_PAYLOAD (PACKETS + 1)
#define REPLY_SLOT_NEXT (PACKETS + 2)
#define CELLS (PACKETS + 3)
#define LEADER 0
#define FOLLOWER 1

#include "memory.pml"

/* The ring's payloads are modelled in ring.pml, so a seal here is the packet's number. */
active proctype leader() {
    byte sent, written;
end:
    do
    :: sent < PACKETS && LOAD(LEADER, REPLY_SLOT_SEAL) == 0 ->
        sent++;
        store(LEADER, REPLY_SLOT_PAYLOAD, sent);
        store(LEADER, REPLY_SLOT_NEXT, written);
        store_release(LEADER, REPLY_SLOT_SEAL, 1)
    :: sent < PACKETS ->
        sent++;
        store_release(LEADER, SEAL(written), sent);
        written++
    od
}

inline look_at_reply_slot() {
    uses_reply_slot = !holds && LOAD(FOLLOWER, REPLY_SLOT_SEAL) == 1;
    uses_reply_slot = uses_reply_slot && LOAD(FOLLOWER, REPLY_SLOT_NEXT) == next
}

active proctype follower() {
    byte received, next, in_ring;
    bool holds, uses_reply_slot;
    do
    :: received == PACKETS -> break
    :: holds ->
        store(FOLLOWER, REPLY_SLOT_PAYLOAD, 0);
        store_release(FOLLOWER, REPLY_SLOT_SEAL, 0);
        holds = false
    :: received < PACKETS ->
#ifdef FAULT
        look_at_reply_slot();
        in_ring = LOAD(FOLLOWER, SEAL(next));
#else
        in_ring = LOAD(FOLLOWER, SEAL(next));
        look_at_reply_slot();
#endif
        if
        :: uses_reply_slot -> received++; assert(LOAD(FOLLOWER, REPLY_SLOT_PAYLOAD) == received); holds = true
        :: !uses_reply_slot && in_ring != 0 -> received++; assert(in_ring == received); next++
        :: else
        fi
    od
}
