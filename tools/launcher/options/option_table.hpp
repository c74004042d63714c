#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tutti::launcher {

struct Request;
struct ProgramRequest;

/// An option as it was typed, what follows it, and what it may change.
struct Use {
    std::string_view name;
    std::span<const std::string> values;
    Request& job;
    ProgramRequest& own;

    const std::string& value() const { return values.front(); }
};

struct Option {
    enum class Scope : bool { job, program };

    /// Separated by spaces, as the values' names are. Each takes one dash or two.
    std::string_view names;
    /// FILE, FOLDER and COMMAND name what a shell can complete, and "a|b" lists choices.
    std::string_view values;
    Scope scope;
    std::string_view help;
    void (*apply)(const Use&);
};

struct OptionGroup {
    std::string_view title;
    std::span<const Option> options;
};

/// Every option of mpiexec.
std::span<const OptionGroup> option_groups();
/// `name` has its dashes. Throws an error that offers the nearest name.
const Option& option_named(std::string_view name);

} // namespace tutti::launcher
