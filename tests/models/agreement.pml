// The agreement of src/fault/ulfm/agreement.hpp among three members, of which any two may die between any two packets.
// A member learns of a death at any later time, and the dead one's packets that it has not read by then are gone.
// All that decide must have the same outcome, and all that live must decide.
// With FAULT, a new chair makes a proposal of its own although it holds an earlier one.

#define N 3
#define NOBODY 9
#define TO(from, to) links[(from) * N + (to)]

mtype = { vote, vote_with_proposal, propose, accept, commit };

chan links[N * N] = [4] of { mtype, byte };
bool dead[N], decided[N];
byte deaths, outcome;

// A ballot is the set of those whose votes are in it. The sender may die first.
inline send(to, step, ballot) {
    if
    :: deaths < N - 1 -> deaths++; dead[me] = true; goto gone
    :: true -> TO(me, to)!step, ballot
    fi
}

inline send_to_all(step, ballot) {
    for (other : me + 1 .. N - 1) { send(other, step, ballot) }
}

inline decide() {
    assert(outcome == 0 || outcome == proposal);
    outcome = proposal;
    decided[me] = true
}

#define HAS(set, member) (((set) >> (member)) & 1)
#define ALL(set) (((set) | lost | 1 << me) == (1 << N) - 1)

inline advance() {
    other = (HAS(lost, 0) -> (HAS(lost, 1) -> 2 : 1) : 0);
    if
    :: other != chair && other != me -> chair = other; send(chair, (proposer == NOBODY -> vote : vote_with_proposal), 0)
    :: else -> chair = other
    fi;
    if
    :: chair == me && (proposer == NOBODY -> ALL(voted) : proposer != me) ->
#ifndef FAULT
        proposal = (proposer == NOBODY -> voted | 1 << me : proposal);
#else
        proposal = voted | 1 << me;
#endif
        proposer = me;
        send_to_all(propose, proposal)
    :: else
    fi;
    if
    :: proposer == me && ALL(accepted) -> decide(); send_to_all(commit, 0)
    :: else
    fi
}

inline take(from) {
    TO(from, me)?kind, body;
    if
    :: decided[me] && (kind == vote_with_proposal || kind == propose) -> send(from, commit, 0)
    :: !decided[me] && (kind == vote || kind == vote_with_proposal) -> voted = voted | 1 << from
    :: !decided[me] && kind == propose && (proposer == NOBODY || from > proposer) ->
        proposer = from;
        proposal = body;
        send(from, accept, 0)
    :: !decided[me] && kind == accept -> accepted = accepted | 1 << from
    :: !decided[me] && kind == commit ->
        decide();
        for (other : 0 .. N - 1) {
            if
            :: (proposer == me -> other > me : HAS(voted, other)) -> send(other, commit, 0)
            :: else
            fi
        }
    :: else
    fi
}

#define HAS_POST(from) (!HAS(lost, from) && len(TO(from, me)) > 0)
#define HAS_NEWS(of) (dead[of] && !HAS(lost, of))

active [N] proctype member() {
    byte me = _pid, chair = NOBODY, proposer = NOBODY, proposal, voted, accepted, lost, other, body;
    mtype kind;
    atomic { advance() }
    do
    :: atomic {
        if
        :: HAS_POST(0) -> take(0)
        :: HAS_POST(1) -> take(1)
        :: HAS_POST(2) -> take(2)
        :: HAS_NEWS(0) -> lost = lost | 1
        :: HAS_NEWS(1) -> lost = lost | 2
        :: HAS_NEWS(2) -> lost = lost | 4
        fi;
        if
        :: !decided[me] -> advance()
        :: else
        fi;
        other = 0; body = 0; kind = 0
    }
    :: timeout && decided[me] -> break
    od;
gone:
    skip
}
