// A library with as much static thread-local storage as jemalloc has.
__attribute__((tls_model("initial-exec"))) static __thread volatile char storage[3000];

int count_calls(void) {
    return ++storage[sizeof storage - 1];
}
