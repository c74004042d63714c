// Pins the registry's promises through tutti.h, on two ranks or more.
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tutti.h>
#include <unistd.h>

#define OK(call) CHECK_EQ(call, TUTTI_OK)
#define INTEGER(number) ((tutti_value){.type = TUTTI_INTEGER, .integer = (number)})

static tutti_owner self, job, next;
static int size;

static tutti_entry* last;

/// Keeps one result at a time, and so frees the one before.
static tutti_entry** result(void) {
    tutti_free(last);
    last = NULL;
    return &last;
}

static void barrier(void) {
    static int round;
    tutti_watch* watch;
    OK(tutti_trigger(job, "barrier", ++round * size, &watch));
    OK(tutti_add(job, "barrier", 1, NULL));
    OK(tutti_watch_next(watch, TUTTI_FOREVER, result()));
    CHECK_EQ(last->value.integer, round * size);
    CHECK_EQ(tutti_watch_next(watch, 0, result()), TUTTI_ERR_ARGUMENT);
    tutti_watch_free(watch);
}

static void values_keep_their_types(void) {
    OK(tutti_put(self, "v.integer", &INTEGER(INT64_MIN + self.rank)));
    OK(tutti_put(self, "v.real", &(tutti_value){.type = TUTTI_REAL, .real = -0.25}));
    OK(tutti_put(self, "v.text", &(tutti_value){.type = TUTTI_TEXT, .text = "some text"}));
    OK(tutti_put(self, "v.zbytes", &(tutti_value){.type = TUTTI_BYTES, .bytes = "a\0b", .size = 3}));
    OK(tutti_get(next, "v.zbytes", TUTTI_FOREVER, result()));
    CHECK(last->value.type == TUTTI_BYTES && last->value.size == 3 && memcmp(last->value.bytes, "a\0b", 3) == 0);
    size_t count;
    OK(tutti_list(next, "v.", result(), &count));
    CHECK_EQ(count, 4);
    CHECK(last[0].value.integer == INT64_MIN + next.rank && last[0].owner.rank == next.rank);
    CHECK_EQ(last[1].value.real, -0.25);
    CHECK_STR_EQ(last[2].key, "v.text");
    CHECK_STR_EQ(last[2].value.text, "some text");
    CHECK_EQ(tutti_add(self, "v.text", 1, NULL), TUTTI_ERR_TYPE);
}

static void an_absent_value_is_an_error(void) {
    OK(tutti_put(self, "brief", &INTEGER(1)));
    OK(tutti_delete(self, "brief"));
    CHECK_EQ(tutti_delete(self, "brief"), TUTTI_ERR_NOT_FOUND);
    CHECK_EQ(tutti_get(self, "brief", 0, result()), TUTTI_ERR_NOT_FOUND);
    CHECK(strstr(tutti_last_error(), "'brief'"));
    CHECK_EQ(tutti_get(self, "brief", 0.01, result()), TUTTI_ERR_TIMEOUT);
}

static void a_subscription_gives_the_present_and_then_changes(void) {
    tutti_watch* watch;
    OK(tutti_put(self, "s.a", &INTEGER(1)));
    OK(tutti_subscribe(self, "s.", &watch));
    OK(tutti_put(self, "other", &INTEGER(9)));
    OK(tutti_put(self, "s.b", &INTEGER(2)));
    OK(tutti_delete(self, "s.a"));
    for (int event = 1; event <= 3; event++) {
        OK(tutti_watch_next(watch, TUTTI_FOREVER, result()));
        CHECK_STR_EQ(last->key, event == 2 ? "s.b" : "s.a");
        CHECK(event == 3 ? last->value.type == TUTTI_NONE : last->value.integer == event);
    }
    CHECK_EQ(tutti_watch_next(watch, 0, result()), TUTTI_ERR_TIMEOUT);
    tutti_watch_free(watch);
}

static void a_compound_command_is_all_or_nothing(void) {
    tutti_watch* watch;
    OK(tutti_subscribe(self, "c.", &watch));
    OK(tutti_put(self, "kept", &INTEGER(1)));
    tutti_operation command[] = {{TUTTI_PUT, self, "c.a", INTEGER(1)},
                                 {TUTTI_CLEAN_UP, self},
                                 {TUTTI_SUBSCRIBE, self, "c."},
                                 {TUTTI_ADD, self, "c.b", INTEGER(5)},
                                 {TUTTI_CREATE, self, "c.b", INTEGER(6)}};
    CHECK_EQ(tutti_execute(command, 5), TUTTI_ERR_EXISTS);
    CHECK(strstr(tutti_last_error(), "operation 5 of 5") && !command[2].watch && !command[3].found);
    CHECK_EQ(tutti_watch_next(watch, 0, result()), TUTTI_ERR_TIMEOUT);
    OK(tutti_get(self, "kept", 0, result()));

    OK(tutti_execute(command, 4));
    CHECK(command[3].found_count == 1 && command[3].found->value.integer == 5);
    CHECK_EQ(tutti_get(self, "kept", 0, result()), TUTTI_ERR_NOT_FOUND);
    OK(tutti_watch_next(watch, 0, result())); // c.a came,
    OK(tutti_watch_next(watch, 0, result())); // and went.
    CHECK_EQ(tutti_watch_next(watch, 0, result()), TUTTI_ERR_ENDED);
    OK(tutti_watch_next(command[2].watch, 0, result()));
    CHECK_STR_EQ(last->key, "c.b");
    tutti_free(command[3].found);
    tutti_watch_free(command[2].watch);
    tutti_watch_free(watch);
}

static void bad_arguments_and_limits_are_refused(void) {
    enum { largest = 16 << 20 };
    char* big = calloc(largest + 1, 1);
    big[largest - 1] = 7;
    OK(tutti_put(self, "big", &(tutti_value){.type = TUTTI_BYTES, .bytes = big, .size = largest}));
    OK(tutti_get(self, "big", 0, result()));
    CHECK(last->value.size == largest && memcmp(last->value.bytes, big, largest) == 0);
    CHECK_EQ(tutti_put(self, "big", &(tutti_value){.type = TUTTI_BYTES, .bytes = big, .size = largest + 1}),
             TUTTI_ERR_LIMIT);
    CHECK_EQ(tutti_put(self, memset(big, 'k', 4097), &INTEGER(1)), TUTTI_ERR_LIMIT);
    free(big);
    CHECK_EQ(tutti_put(self, "", &INTEGER(1)), TUTTI_ERR_ARGUMENT);
    CHECK_EQ(tutti_put(self, "k", NULL), TUTTI_ERR_ARGUMENT);
    CHECK_EQ(tutti_put(self, "k", &(tutti_value){.type = TUTTI_TEXT}), TUTTI_ERR_ARGUMENT);
    CHECK_EQ(tutti_put((tutti_owner){self.job, size}, "k", &INTEGER(1)), TUTTI_ERR_ARGUMENT);
}

/// Each thread waits for the one before it, so most are asleep on the one connection at any time.
static void* pass_the_baton(void* argument) {
    for (long turn = (long)argument; turn < 200; turn += 4) {
        tutti_watch* watch;
        tutti_entry* entry;
        int64_t sum;
        OK(tutti_trigger(self, "baton", turn, &watch));
        OK(tutti_watch_next(watch, TUTTI_FOREVER, &entry));
        OK(tutti_add(self, "baton", 1, &sum));
        CHECK_EQ(sum, turn + 1);
        tutti_free(entry);
        tutti_watch_free(watch);
    }
    return NULL;
}

static void threads_wait_at_once(void) {
    pthread_t threads[4];
    for (long index = 0; index < 4; index++)
        pthread_create(&threads[index], NULL, pass_the_baton, (void*)index);
    OK(tutti_add(self, "baton", 0, NULL));
    for (int index = 0; index < 4; index++)
        pthread_join(threads[index], NULL);
}

/// The last rank is killed, which ends the job; rank 0 reports what it saw before that.
static void a_killed_rank_is_cleaned_up(void) {
    const tutti_owner victim = {self.job, size - 1};
    signal(SIGTERM, SIG_IGN);
    OK(tutti_put(self, "doomed", &INTEGER(1)));
    barrier();
    if (self.rank == victim.rank)
        raise(SIGKILL);
    size_t count;
    CHECK_EQ(tutti_get(victim, "never", TUTTI_FOREVER, result()), TUTTI_ERR_ENDED);
    OK(tutti_list(victim, "", result(), &count));
    CHECK_EQ(count, 0);
}

int main(int argc, char** argv) {
    OK(tutti_self(&self, &size));
    job = (tutti_owner){self.job, TUTTI_JOB};
    next = (tutti_owner){self.job, (self.rank + 1) % size};
    if (argc > 1 && strcmp(argv[1], "kill") == 0) {
        a_killed_rank_is_cleaned_up();
    } else {
        values_keep_their_types();
        barrier();
        an_absent_value_is_an_error();
        a_subscription_gives_the_present_and_then_changes();
        a_compound_command_is_all_or_nothing();
        bad_arguments_and_limits_are_refused();
        threads_wait_at_once();
    }
    result();
    puts("passed");
    return 0;
}
