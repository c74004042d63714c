#pragma once

#include <pthread.h>

#include <cstdint>
#include <functional>

namespace tutti::os {

/// What a thread of the library's own is for. Each has its name, as "tutti-progress".
enum class Duty : std::uint8_t { progress, sentry, errands, courier };

/// Starts a thread of the library's own. It has every signal blocked: the program's must go to the program's threads.
pthread_t start_thread(Duty duty, std::function<void()> run);
/// The threads of this process that start_thread has not started; 0 if there is no telling.
int count_program_threads();

bool can_fence_all_threads();
/// Acts as a full memory fence in every running thread of the process, where the kernel can do that.
void fence_all_threads();

} // namespace tutti::os
