// A library with more static thread-local storage than ThreadSanitizer's runtime has.
__attribute__((tls_model("initial-exec"))) static __thread volatile char storage[1 << 20];

int count_calls(void) {
    return ++storage[sizeof storage - 1];
}
