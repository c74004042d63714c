// Makes a local disk pass for the file system that TEST_MOCK names, by standing between the library and the kernel.
//     noflock     a local one that refuses locks
//     localflock  Lustre, with each rank on a client whose locks no other sees
//     nolock      NFS likewise
//     unknown     likewise, and it takes O_DIRECT only where the disk does
// A program includes this once, before any other header.
#pragma once

#define _GNU_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))

static _Atomic int syncs_made;
/// What fdatasync fails with, if not 0.
static int sync_error;

static inline int is_mock(const char* name) {
    const char* mock = getenv("TEST_MOCK");
    return mock && strcmp(mock, name) == 0;
}

INTERPOSED int fstatfs(int descriptor, struct statfs* about) {
    const int result = syscall(SYS_fstatfs, descriptor, about);
    if (is_mock("localflock"))
        about->f_type = 0x0bd00bd0;
    else if (is_mock("nolock"))
        about->f_type = NFS_SUPER_MAGIC;
    else if (is_mock("unknown"))
        about->f_type = 12345;
    return result;
}

INTERPOSED int fcntl(int descriptor, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void* argument = va_arg(rest, void*);
    va_end(rest);
    if (!getenv("TEST_MOCK") || (command != F_OFD_SETLK && command != F_OFD_SETLKW))
        return syscall(SYS_fcntl, descriptor, command, argument);
    errno = ENOSYS;
    return is_mock("noflock") ? -1 : 0;
}

INTERPOSED int open(const char* path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const int permissions = va_arg(rest, int);
    va_end(rest);
    return openat(AT_FDCWD, path, is_mock("nolock") ? flags & ~O_DIRECT : flags, permissions);
}

/// NFSv3 has no such call. Shared memory, which has no name, needs it.
INTERPOSED int fallocate(int descriptor, int mode, off_t offset, off_t length) {
    struct stat about;
    if (!is_mock("nolock") || fstat(descriptor, &about) != 0 || about.st_nlink == 0)
        return syscall(SYS_fallocate, descriptor, mode, offset, length);
    errno = EOPNOTSUPP;
    return -1;
}

/// A mock has one cache, and so need not wait for the disk.
INTERPOSED int fdatasync(int descriptor) {
    ++syncs_made;
    errno = sync_error;
    return sync_error ? -1 : (getenv("TEST_MOCK") ? 0 : syscall(SYS_fdatasync, descriptor));
}
