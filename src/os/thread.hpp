#pragma once

#include <pthread.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>

namespace tutti::os {

/// What a thread of the library's own is for. Each has its name, as "tutti-progress".
enum class Duty : std::uint8_t { progress, files, streams, library };

/// Starts a thread of the library's own. It has every signal blocked: the program's must go to the program's threads.
pthread_t start_thread(Duty duty, std::function<void()> run);
/// While one lives, the threads that a library of Tutti's choosing starts from this thread count as Tutti's own,
/// and get stacks as large.
class LibraryThreads {
public:
    LibraryThreads();
    LibraryThreads(const LibraryThreads&) = delete;
    LibraryThreads& operator=(const LibraryThreads&) = delete;
    ~LibraryThreads();

private:
    std::array<char, 16> own_name_{};
    std::size_t default_stack_bytes_ = 0;
};

/// The threads of this process that are not Tutti's own; 0 if there is no telling.
int count_program_threads();
/// What all threads but the caller have used, those that have ended included.
std::chrono::nanoseconds cpu_time_of_other_threads();

bool can_fence_all_threads();
/// Acts as a full memory fence in every running thread of the process, where the kernel can do that.
void fence_all_threads();

} // namespace tutti::os
