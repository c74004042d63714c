#pragma once

#include <pthread.h>

namespace tutti::os {

/// Starts a thread of the library's own. It has every signal blocked: the program's must go to the program's threads.
pthread_t start_thread(const char* name, void* (*run)(void*), void* argument);

bool can_fence_all_threads();
/// Acts as a full memory fence in every running thread of the process, where the kernel can do that.
void fence_all_threads();

} // namespace tutti::os
