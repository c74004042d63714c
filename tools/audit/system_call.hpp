#pragma once

namespace tutti::audit {

/// A system call with no C library. Returns the result, or the error's number negated.
inline long system_call(long number, long first, const char* second, char* third, long fourth) {
#if defined(__x86_64__)
    register long r10 asm("r10") = fourth;
    asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(r10) : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 asm("x8") = number;
    register long x0 asm("x0") = first;
    register const char* x1 asm("x1") = second;
    register char* x2 asm("x2") = third;
    register long x3 asm("x3") = fourth;
    asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#else
#error "The audit library needs this processor's system call convention."
#endif
}

} // namespace tutti::audit
