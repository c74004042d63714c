#pragma once

#include "datatype/kernels.hpp"
#include "shmem/address_map.hpp"

// OpenSHMEM for operands of any size. An ABI's C library exports these to its OpenSHMEM library alone, and the two are
// always replaced together. None throws: an error ends the job, with a message that names the caller.
namespace tutti::shmem {

using datatype::Element;
using datatype::Operation;

/// The program's call, and the address to which it returns.
struct Caller {
    const char* name;
    const void* site;
};

/// Numbers are never used again, so a stale handle is found out.
enum class TeamHandle : std::uintptr_t { invalid, world, shared };
/// Any other value is an address.
enum class ContextHandle : std::uintptr_t { invalid, standard };

/// Whether a call returns only once its local buffers are the program's again, or leaves that to the next quiet.
enum class Mode : std::uint8_t { blocking, nonblocking };

// These are numbered as in shmem.h.
enum class ThreadLevel : int { single, funneled, serialized, multiple };
enum class Comparison : int { equal, unequal, greater, at_most, less, at_least };
enum class SignalOperation : int { set = 1, add = 2 };

/// `count` blocks of `block` elements of `size` bytes. Strides are in elements.
struct Strides {
    std::ptrdiff_t to;
    std::ptrdiff_t from;
    std::size_t block;
    std::size_t count;
    std::size_t size;
};

/// An atomic operation on a word of 4 or 8 bytes.
struct Atomic {
    Operation operation;
    std::size_t size;
    const void* operand;
    /// Receives the old value, unless it is null.
    void* result = nullptr;
    /// If set, the word is replaced only if it equals this.
    const void* expected = nullptr;
    Mode mode = Mode::blocking;
};

/// A condition on each of an array of integers.
struct Watch {
    const void* words;
    std::size_t count;
    Element element;
    Comparison comparison;
    const void* values;
    /// Whether each word has a value of its own.
    bool has_many_values = false;
    /// If set, the words whose entries are not zero are left out.
    const int* excluded = nullptr;
};

template <typename Integer>
constexpr bool holds(Integer word, Comparison comparison, Integer value) {
    switch (comparison) {
    case Comparison::equal:
        return word == value;
    case Comparison::unequal:
        return word != value;
    case Comparison::greater:
        return word > value;
    case Comparison::at_most:
        return word <= value;
    case Comparison::less:
        return word < value;
    case Comparison::at_least:
        return word >= value;
    }
    return false;
}

/// Those who take part in a collective: a team or, if `is_active_set`, every 2^log_stride-th PE from `start` on.
struct Party {
    Party(TeamHandle team) : team(team) {}
    Party(int start, int log_stride, int size)
        : is_active_set(true), start(start), log_stride(log_stride), size(size) {}

    TeamHandle team = TeamHandle::invalid;
    bool is_active_set = false;
    int start = 0;
    int log_stride = 0;
    int size = 0;
};

enum class Fold : std::uint8_t { all, inclusive_prefix, exclusive_prefix };

/// A product that overflows becomes a size that no segment has.
constexpr std::size_t bytes_of(std::size_t count, std::size_t size) {
    std::size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/// What starts before OpenSHMEM and finishes after it, if anything.
struct Companion {
    void (*start)(ThreadLevel) = nullptr;
    void (*finish)() = nullptr;
};
extern constinit Companion companion;

#pragma GCC visibility push(default)

extern constinit AddressMap addresses;

ThreadLevel initialize(Caller caller, ThreadLevel requested);
void finalize(Caller caller);
bool is_initialized();
ThreadLevel thread_level(Caller caller);
[[noreturn]] void exit_job(Caller caller, int status);
const char* vendor_name();

// The symmetric heap. All are collective, and give null if the memory cannot be had.
void* allocate(Caller caller, std::size_t bytes, std::size_t alignment, bool is_zeroed);
void* reallocate(Caller caller, void* address, std::size_t bytes);
void deallocate(Caller caller, void* address);
bool is_symmetric(const void* address);

void put(Caller caller, void* to, const void* from, std::size_t bytes, int pe, Mode mode);
void get(Caller caller, void* to, const void* from, std::size_t bytes, int pe, Mode mode);
void put_strided(Caller caller, void* to, const void* from, const Strides& strides, int pe);
void get_strided(Caller caller, void* to, const void* from, const Strides& strides, int pe);
/// For a word that `addresses` has no view of, or leaves to an adapter.
void update_by_message(Caller caller, const void* word, const Atomic& atomic, int pe);
/// Follows all earlier operations on that PE.
void signal(Caller caller, std::uint64_t* word, std::uint64_t value, SignalOperation operation, int pe);
/// Completes the operations that went by messages.
void flush(Caller caller);
void flush(Caller caller, int pe);

// Each gives what the standard's test or wait of that name does. A nonblocking one is a test.
bool await_all(Caller caller, const Watch& watch, Mode mode);
std::size_t await_any(Caller caller, const Watch& watch, Mode mode);
std::size_t await_some(Caller caller, const Watch& watch, std::size_t* indices, Mode mode);
/// Gives the value that met the condition.
std::uint64_t await_signal(Caller caller, const std::uint64_t* word, Comparison comparison, std::uint64_t value);
void poll(Caller caller);

/// False if the lock is held and the mode is nonblocking.
bool acquire_lock(Caller caller, long* lock, Mode mode);
void release_lock(Caller caller, long* lock);

// Queries give -1 for the invalid team, and for a PE that is not a member.
int rank_in(Caller caller, TeamHandle team);
int size_of(Caller caller, TeamHandle team);
int contexts_of(Caller caller, TeamHandle team);
int translate(Caller caller, TeamHandle from, int pe, TeamHandle to);
/// False if the parent is invalid, or lacks those members. Those who are left out get the invalid team.
bool split(Caller caller, TeamHandle parent, int start, int stride, int size, int contexts, TeamHandle& made);
void destroy(Caller caller, TeamHandle team);

ContextHandle create_context(Caller caller, TeamHandle team);
void destroy(Caller caller, ContextHandle context);
TeamHandle team_of(Caller caller, ContextHandle context);
/// The number in the world of a PE of the context's team.
int world_pe(Caller caller, ContextHandle context, int pe);

// The collectives give 0, or 1 for the invalid team.
int synchronise(Caller caller, const Party& party);
/// The root of an active set keeps its `to` as it is.
int broadcast(Caller caller, const Party& party, void* to, const void* from, std::size_t bytes, int root);
int collect(Caller caller, const Party& party, void* to, const void* from, std::size_t bytes);
int collect_equal(Caller caller, const Party& party, void* to, const void* from, std::size_t bytes);
/// `strides` describes the elements for one member.
int exchange(Caller caller, const Party& party, void* to, const void* from, const Strides& strides);
int reduce(Caller caller, const Party& party, void* to, const void* from, std::size_t count, Element element,
           Operation operation, Fold fold);

#pragma GCC visibility pop

} // namespace tutti::shmem
