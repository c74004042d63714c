#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

// Finding out that the program has loaded a library, with no hook and at almost no cost.
//
// The loader adds each library to the end of a list. Those that the program started with can never leave it, so a look
// at the last of them tells whether there is any other.
namespace tutti::os {

namespace detail {
/// The link that follows a library that stays for good. At first it stands for one that has a successor.
extern constinit std::atomic<void* const*> watched_link;
} // namespace detail

/// If not, nothing has been loaded since the list that watch_libraries() followed.
[[gnu::always_inline]] inline bool may_have_new_libraries() {
    return __atomic_load_n(detail::watched_link.load(std::memory_order_relaxed), __ATOMIC_RELAXED) != nullptr;
}

/// Changes whenever list_libraries() is worth calling again.
std::uint64_t libraries_generation();
/// The paths of those that are loaded.
std::vector<std::string> list_libraries();
/// For after a list that had nothing of interest. `generation` is from before that list.
void watch_libraries(std::uint64_t generation);
/// From now on may_have_new_libraries() is always true.
void stop_watching_libraries();

/// Lasts while Tutti loads libraries of its own. They then stay for good, and so do not count as new for ever.
class LoadingOwnLibraries {
public:
    LoadingOwnLibraries();
    LoadingOwnLibraries(const LoadingOwnLibraries&) = delete;
    LoadingOwnLibraries& operator=(const LoadingOwnLibraries&) = delete;
    ~LoadingOwnLibraries();

private:
    const void* last_before_;
};

} // namespace tutti::os
