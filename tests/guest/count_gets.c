// Linked into a program, this reports how the library's calls of process_vm_readv fared.
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static _Atomic int allowed, refused;

__attribute__((visibility("default"))) ssize_t process_vm_readv(pid_t pid, const struct iovec* here,
                                                                unsigned long here_count, const struct iovec* there,
                                                                unsigned long there_count, unsigned long flags) {
    const ssize_t bytes = syscall(SYS_process_vm_readv, pid, here, here_count, there, there_count, flags);
    ++*(bytes < 0 ? &refused : &allowed);
    return bytes;
}

__attribute__((destructor)) static void report(void) {
    printf("  gets: %d allowed, %d refused\n", allowed, refused);
}
