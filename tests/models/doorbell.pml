/* Bell::ring against Idler::rest: no packet is left waiting while its receiver is in a long sleep, although the
 * sender has no fence. The model's long sleep has no timeout, so a lost wake-up shows as a deadlock. It assumes that a
 * store reaches memory within the short first sleep. With FAULT every sleep is long, and the check must fail. */
#define PACKETS 3
#define SENT 0
#define ARMED 1
#define CELLS 2
#define SENDER 0
#define SLEEPER 1

#include "memory.pml"

bool is_asleep;

active proctype sender() {
    byte sent, was_armed;
    do
    :: sent == PACKETS -> break
    :: else ->
        sent++;
        store_release(SENDER, SENT, sent);
        if
        :: LOAD(SENDER, ARMED) ->
            exchange(SENDER, ARMED, 0, was_armed);
            if
            :: was_armed -> is_asleep = false
            :: else
            fi
        :: else
        fi
    od
}

active proctype sleeper() {
    byte received, was_armed;
    bool is_first_sleep = true;
    do
    :: received == PACKETS -> break
    :: received < PACKETS && LOAD(SLEEPER, SENT) > received ->
        received++;
        is_first_sleep = true
    :: received < PACKETS && LOAD(SLEEPER, SENT) == received ->
        exchange(SLEEPER, ARMED, 1, was_armed);
        if
        :: !was_armed -> is_first_sleep = true /* and look once more */
        :: else ->
            is_asleep = memory[ARMED]; /* the futex compares and sleeps in one step */
            if
            :: !is_asleep
#ifndef FAULT
            :: is_first_sleep && holding[SENDER] == 0 -> is_asleep = false
#endif
            fi;
            is_first_sleep = false
        fi
    od
}
