#pragma once

#include "base/numbers.hpp"
#include "base/process_name.hpp"

#include <string>
#include <tuple>
#include <vector>

/// What the registry holds and what can be asked of it. A refusal is an Error of one of these classes:
///     arg           a malformed operation           name          no such value
///     type          a value of another type         service       the key is taken
///     quota         past one of the Limits          proc_aborted  the owner has ended or was cleaned up
namespace tutti::registry {

/// In place of a rank: the job itself, whose values last until its last process ends.
inline constexpr std::int32_t whole_job = -1;
/// In a pattern: every rank and the job itself, and every job.
inline constexpr std::int32_t any_rank = -2;
inline constexpr JobId any_job = 0;

struct Limits {
    Count key_bytes = 4 * kib;
    Count value_bytes = 16 * mib;
    /// Of all values and watches in a replica, each counted as its key, its value and `entry_overhead`.
    Count total_bytes = 256 * mib;
};

inline constexpr Count entry_overhead = 128;

enum class Type : std::uint8_t { none, integer, real, text, bytes };

struct Value {
    Type type = Type::none;
    /// A number is held in its wire encoding.
    std::string data;

    static Value of_integer(std::int64_t number);
    static Value of_real(double number);
    std::int64_t integer() const;
    double real() const;

    friend bool operator==(const Value&, const Value&) = default;
    static auto wire(auto& self) { return std::tie(self.type, self.data); }
};

/// As a pattern, its owner may hold `any_job` or `any_rank`, and its name is a prefix.
struct Key {
    ProcessName owner;
    std::string name;

    friend auto operator<=>(const Key&, const Key&) = default;
    static auto wire(auto& self) { return std::tie(self.owner, self.name); }
};

struct Entry {
    Key key;
    Value value;

    friend bool operator==(const Entry&, const Entry&) = default;
    static auto wire(auto& self) { return std::tie(self.key, self.value); }
};

/// What a watch delivers. The value's type is `none` if the key was erased.
using Event = Entry;
/// What one operation found.
using Entries = std::vector<Entry>;

enum class Action : std::uint8_t {
    put,
    create, ///< A put that is refused if the key is taken.
    add,    ///< Adds an integer to a counter, which starts at 0, and finds the sum.
    get,
    erase,
    list,      ///< Finds all that match a pattern, in order.
    clean,     ///< Removes the values and watches of a process or, given `any_rank`, of a job and all its processes.
    subscribe, ///< A watch for the present values that match a pattern, and then each change.
    await,     ///< A watch that fires once, when the key has a value.
    trigger,   ///< A watch that fires once, when the counter is at least the given integer.
    cancel,    ///< Removes a watch, given the owner that it watches.
};

constexpr bool takes_value(Action action) {
    return action == Action::put || action == Action::create || action == Action::add || action == Action::trigger;
}

struct Operation {
    Action action{};
    Key key;
    Value value;
    /// The ticket under which a watch delivers.
    std::uint64_t watch = 0;

    static auto wire(auto& self) { return std::tie(self.action, self.key, self.value, self.watch); }
};

/// Operations that are applied in order, with nothing between them, and all or not at all.
using Command = std::vector<Operation>;

/// Whether the owner in a pattern stands for `process`.
constexpr bool covers(ProcessName pattern, ProcessName process) {
    return (pattern.job == any_job || pattern.job == process.job) &&
           (pattern.rank == any_rank || pattern.rank == process.rank);
}

/// For example "rank 3 of job 0badcafe".
std::string describe(ProcessName owner);

} // namespace tutti::registry
