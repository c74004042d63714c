/* Sleepers: threads of one process each wait for a message, which comes by the network or from a peer on the node, and
 * which any of them may take in. No sleep has a timeout, so a lost wake-up shows as a deadlock. With FAULT the thread
 * that has slept on the network does not hand that over, and the check must fail. doorbell.pml covers a ring that has
 * no fence. */
#define THREADS 2

bool on_network[THREADS], in_inbox[THREADS], has_come[THREADS];
bool is_locked, is_polled, has_socket, is_socket_readable, is_on_futex[THREADS];
byte state, away, pollers;

#define IS_NETWORK_READABLE (on_network[0] || on_network[1])

inline wake(has_rung) {
    d_step {
        has_rung = state & 1;
        state = state + has_rung
    }
    if
    :: has_rung ->
        d_step { is_on_futex[0] = false; is_on_futex[1] = false }
        if
        :: has_socket -> is_socket_readable = true
        :: else
        fi
    :: else
    fi
}

inline lock() {
    atomic { !is_locked -> is_locked = true }
}

inline progress() {
    d_step {
        moved = IS_NETWORK_READABLE || in_inbox[0] || in_inbox[1];
        for (i : 0 .. THREADS - 1) {
            has_come[i] = has_come[i] || on_network[i] || in_inbox[i];
            on_network[i] = false;
            in_inbox[i] = false
        }
        i = 0
    }
    if
    :: moved && away > 0 -> wake(flag)
    :: else
    fi
}

inline sleep() {
    pollers++;
    d_step { flag = is_polled; is_polled = true }
    if
    :: flag ->
        is_on_futex[me] = (state == ticket); /* the futex compares and sleeps in one step */
        !is_on_futex[me];
        pollers--
    :: else ->
        has_socket = true;
        if
        :: state == ticket ->
            IS_NETWORK_READABLE || is_socket_readable;
            is_socket_readable = false
        :: else
        fi;
        has_socket = false;
        is_polled = false;
        d_step { pollers--; flag = pollers > 0 }
#ifndef FAULT
        if
        :: flag -> wake(flag)
        :: else
        fi
#endif
    fi
}

active [THREADS] proctype waiter() {
    byte me = _pid, ticket, i;
    bool moved, flag;
    lock();
    do
    :: has_come[me] -> break
    :: else ->
        progress();
        if
        :: moved -> ticket = 0
        :: !moved && ticket == 0 ->
            /* A thread that keeps to one channel lets others in here. */
            d_step { state = state | 1; ticket = state }
            is_locked = false;
            lock()
        :: else ->
            away++;
            is_locked = false;
            sleep();
            away--;
            ticket = 0;
            lock()
        fi
    od;
    is_locked = false
}

active [THREADS] proctype sender() {
    byte to = _pid - THREADS;
    bool flag;
    if
    :: on_network[to] = true
    :: in_inbox[to] = true; wake(flag)
    fi
}
