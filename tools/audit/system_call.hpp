#pragma once

namespace tutti::audit {

inline long enter_kernel(long number, long first, long second, long third, long fourth) {
#if defined(__x86_64__)
    register long r10 asm("r10") = fourth;
    asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(r10) : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 asm("x8") = number;
    register long x0 asm("x0") = first;
    register long x1 asm("x1") = second;
    register long x2 asm("x2") = third;
    register long x3 asm("x3") = fourth;
    asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#else
#error "The audit library needs this processor's system call convention."
#endif
}

inline long as_register(long number) {
    return number;
}

template <typename T>
long as_register(T* pointer) {
    return reinterpret_cast<long>(pointer);
}

/// A system call with no C library. Returns the result, or the error's number negated.
long system_call(long number, auto first, auto second, auto third, auto fourth) {
    return enter_kernel(number, as_register(first), as_register(second), as_register(third), as_register(fourth));
}

} // namespace tutti::audit
