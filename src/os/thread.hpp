#pragma once

#include <pthread.h>

namespace tutti::os {

/// Starts a thread of the library's own. It has every signal blocked: the program's must go to the program's threads.
pthread_t start_thread(const char* name, void* (*run)(void*), void* argument);

} // namespace tutti::os
