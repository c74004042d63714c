/* Memory with store buffering. Each of two CPUs holds its stores back, and they reach memory at any time and, between
 * different cells, in any order. A model defines CELLS first. Loads are not reordered. */
#define NOTHING 255
#define HELD(cpu, cell) held[(cpu) * CELLS + (cell)]
#define LOAD(cpu, cell) (HELD(cpu, cell) != NOTHING -> HELD(cpu, cell) : memory[cell])

byte memory[CELLS];
byte held[2 * CELLS] = NOTHING;
byte holding[2];

inline store(cpu, cell, value) {
    d_step { HELD(cpu, cell) == NOTHING -> HELD(cpu, cell) = value; holding[cpu]++ }
}

/* A release store reaches memory after every earlier store, but may still lag behind later loads. */
inline store_release(cpu, cell, value) {
    holding[cpu] == 0;
    store(cpu, cell, value)
}

inline exchange(cpu, cell, value, before) {
    d_step { holding[cpu] == 0 -> before = memory[cell]; memory[cell] = value }
}

/* There is one for each CPU and cell. */
active [2 * CELLS] proctype drain() {
end:
    do
    :: d_step {
           held[_pid] != NOTHING ->
           memory[_pid % CELLS] = held[_pid];
           held[_pid] = NOTHING;
           holding[_pid / CELLS]--
       }
    od
}
