// Does not even load unless there is room for its library's thread-local storage. What it starts must not get that
// room, which a thread with a small stack could not hold.
#include <stdlib.h>
#include <string.h>

int count_calls(void);

int main(int argc, char** argv) {
    const char* tunables = getenv("GLIBC_TUNABLES");
    return count_calls() == 1 && argc == 2 && strcmp(argv[1], "word") == 0 && tunables && !strstr(tunables, "restarted")
               ? 0
               : 1;
}
