// This is not instrumented: the kernel's own state is not part of the memory model.
#include "kernel.hpp"

#include "checker/model.hpp"
#include "os/cpu/numa.hpp"
#include "os/futex.hpp"
#include "os/net/wake_socket.hpp"
#include "os/thread.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace {

/// No such descriptor is open, so what is not replaced here fails on it.
constexpr int arena_descriptor = 1 << 30;
alignas(4096) std::array<std::byte, 4 * tutti::mib> arena_memory;
off_t arena_size = 0;

/// The first nap of a wait. It outlasts any store's way to the other cores. A longer one counts as endless, so that a
/// lost wake-up shows as a deadlock.
constexpr std::chrono::microseconds short_nap{50};

bool has_network_packet = false;
bool is_socket_readable = false;
unsigned descriptor_events = 0;

void wake_poller() {
    ++descriptor_events;
    model::wake_all(&descriptor_events);
}

} // namespace

tutti::memory::SharedArena kernel::make_arena() {
    explicit_bzero(arena_memory.data(), std::exchange(arena_size, 0));
    return tutti::memory::SharedArena::create(0);
}

void kernel::send_network_packet() {
    has_network_packet = true;
    wake_poller();
}

bool kernel::take_network_packet() {
    return std::exchange(has_network_packet, false);
}

void kernel::reset_network() {
    has_network_packet = false;
    is_socket_readable = false;
}

extern "C" {

int memfd_create(const char* /*name*/, unsigned /*flags*/) noexcept {
    return arena_descriptor;
}

int fallocate(int /*descriptor*/, int mode, off_t offset, off_t bytes) {
    model::require(offset + bytes <= std::ssize(arena_memory), "the arena is large enough");
    arena_size = std::max(arena_size, offset + bytes);
    if (mode & FALLOC_FL_PUNCH_HOLE) {
        // This covers a ring's queue. To watch all of its data area would take most of the time.
        model::overwrite(&arena_memory[offset], std::min<off_t>(bytes, 24 * tutti::kib));
        explicit_bzero(&arena_memory[offset], bytes);
    }
    return 0;
}

void* mmap(void* /*at*/, std::size_t /*bytes*/, int /*access*/, int /*flags*/, int /*file*/, off_t offset) noexcept {
    return &arena_memory[offset];
}

int munmap(void* /*start*/, std::size_t /*bytes*/) noexcept {
    return 0;
}

int madvise(void* /*start*/, std::size_t /*bytes*/, int /*advice*/) noexcept {
    return 0;
}

int sched_yield() noexcept {
    model::spin();
    return 0;
}

int usleep(useconds_t /*time*/) {
    return sched_yield();
}

int nanosleep(const timespec* /*time*/, timespec* /*left*/) {
    return sched_yield();
}

} // extern "C"

namespace tutti {

void throw_error(ErrorClass error_class, fmt::string_view format, fmt::format_args /*arguments*/) {
    throw Error(error_class, {format.data(), format.size()});
}

os::Descriptor::~Descriptor() {
    number_ = -1;
}

os::Descriptor os::Descriptor::checked(int number, std::string_view /*action*/) {
    return Descriptor(number);
}

int os::current_numa_domain() {
    return no_numa_domain;
}

void os::prefer_numa_domain(std::span<std::byte> /*memory*/, int /*domain*/) {}

bool os::can_fence_all_threads() {
    return true;
}

void os::fence_all_threads() {
    model::fence_all_threads();
}

void os::futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected, std::chrono::nanoseconds timeout) {
    if (timeout > short_nap)
        model::sleep_on(&word, expected);
    else if (reinterpret_cast<const std::uint32_t&>(word) == expected)
        model::settle();
}

void os::futex_wake_all(const std::atomic<std::uint32_t>& word) {
    model::wake_all(&word);
}

os::WakeSocket::WakeSocket() : name_(1) {}

void os::WakeSocket::wait(int /*other*/, std::chrono::microseconds timeout) const {
    const auto is_ready = [] { return is_socket_readable || has_network_packet; };
    // The others run meanwhile, and may go to sleep on the futex.
    if (!is_ready() && timeout <= short_nap) {
        model::yield();
        model::settle();
    }
    while (!is_ready() && timeout > short_nap)
        model::sleep_on(&descriptor_events, descriptor_events);
    is_socket_readable = false;
}

void os::WakeSocket::wake(std::uint64_t /*name*/) noexcept {
    is_socket_readable = true;
    wake_poller();
}

} // namespace tutti
