#include "launcher/options.hpp"

#include "base/text.hpp"
#include "launcher/environment.hpp"
#include "os/system.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace tutti::launcher {
namespace {

using Words = std::span<const std::string>;

/// An option, what follows it, and what it may change.
struct Use {
    std::string_view name;
    Words values;
    Options& options;
    bootstrap::Program& program;
};

struct Option {
    /// Separated by spaces, as the values' names are. Each takes one dash or two.
    std::string_view names;
    std::string_view values;
    std::string_view help;
    void (*apply)(const Use&);
};

std::string assignment(const Use& use, std::string_view name, std::string_view value) {
    if (name.empty() || name.find('=') != std::string_view::npos)
        fail(ErrorClass::arg, "{} needs the name of a variable, not '{}'", use.name, name);
    return fmt::format("{}={}", name, value);
}

void set_count(const Use& use) {
    use.program.count = parse_integer<int>(use.values[0]).value_or(0);
    if (use.program.count < 1 || use.program.count > bootstrap::most_ranks)
        fail(ErrorClass::arg, "{} needs a number of ranks from 1 to {}, not '{}'", use.name, bootstrap::most_ranks,
             use.values[0]);
}

void export_variable(const Use& use) {
    // A bare name needs nothing, since ranks inherit every variable.
    const std::string_view text = use.values[0];
    if (const std::size_t sign = text.find('='); sign != std::string_view::npos)
        set_variable(use.options.plan.environment, assignment(use, text.substr(0, sign), text.substr(sign + 1)));
}

void set_for_program(const Use& use) {
    use.program.environment.push_back(assignment(use, use.values[0], use.values[1]));
}

void set_for_all(const Use& use) {
    set_variable(use.options.plan.environment, assignment(use, use.values[0], use.values[1]));
}

void set_binding(const Use& use) {
    if (use.values[0] != "none" && use.values[0] != "core")
        fail(ErrorClass::arg, "{} takes none or core, not '{}'", use.name, use.values[0]);
    use.options.binding = use.values[0] == "none" ? Binding::none : Binding::core;
}

void set_fault_tolerance(const Use& use) {
    const bool is_on = use.values[0] == "ulfm" || use.values[0] == "mpi";
    if (!is_on && use.values[0] != "none")
        fail(ErrorClass::arg, "{} takes ulfm or none, not '{}'", use.name, use.values[0]);
    set_variable(use.options.plan.environment, is_on ? "TUTTI_FT=ulfm" : "TUTTI_FT=none");
}

std::chrono::seconds parse_timeout(std::string_view name, std::string_view text) {
    const int seconds = parse_integer<int>(text).value_or(-1);
    if (seconds < 0)
        fail(ErrorClass::arg, "{} needs a whole number of seconds, or 0 for no limit, not '{}'", name, text);
    return std::chrono::seconds(seconds);
}

std::string help_text();

constexpr std::array table{
    Option{"n np c", "N", "Run N copies of the program (default: 1).", set_count},
    Option{"wdir wd", "FOLDER", "Run the program in FOLDER.",
           [](const Use& use) { use.program.directory = use.values[0]; }},
    Option{"path", "FOLDERS", "Look for the program in FOLDERS before PATH.",
           [](const Use& use) { use.program.search_path = use.values[0]; }},
    Option{"host hosts H", "HOSTS", "Run the program on HOSTS, which must name this host.",
           [](const Use& use) { use.program.hosts = use.values[0]; }},
    Option{"env", "NAME VALUE", "Set a variable for the program.", set_for_program},
    Option{"genv", "NAME VALUE", "Set a variable for every program.", set_for_all},
    Option{"x", "NAME[=VALUE]", "The same. Ranks inherit every variable in any case.", export_variable},
    Option{"bind-to", "none|core", "Bind ranks to nothing, or to one core each (default: equal shares).", set_binding},
    Option{"initial-errhandler", "NAME", "Start with mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return.",
           [](const Use& use) {
               use.program.environment.push_back(assignment(use, "TUTTI_INITIAL_ERRHANDLER", use.values[0]));
           }},
    Option{"timeout", "SECONDS", "End the job after that long, and show where its ranks stood.",
           [](const Use& use) { use.options.timeout = parse_timeout(use.name, use.values[0]); }},
    Option{"check", "", "Look for the mistakes that are costly to find.",
           [](const Use& use) { set_variable(use.options.plan.environment, "TUTTI_CHECK=1"); }},
    Option{"with-ft", "ulfm|none", "With ulfm, go on when a rank is lost.", set_fault_tolerance},
    Option{"partition-worlds", "", "Give each program an MPI_COMM_WORLD of its own.",
           [](const Use& use) { set_variable(use.options.plan.environment, "TUTTI_PARTITION_WORLDS=1"); }},
    Option{"oversubscribe allow-run-as-root", "", "Accepted; neither is ever needed.", [](const Use&) {}},
    Option{"version V", "", "Print the version.",
           [](const Use& use) { use.options.answer = "mpiexec (Tutti) " TUTTI_VERSION "\n"; }},
    Option{"help h", "", "Print this help.", [](const Use& use) { use.options.answer = help_text(); }},
};

std::string help_text() {
    std::string text = "Usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...\n"
                       "Runs programs as one MPI job. Options take one dash or two.\n\n";
    for (const Option& option : table) {
        std::string forms;
        for (const std::string_view name : split(option.names, " "))
            forms += fmt::format("{}-{}", forms.empty() ? "" : ", ", name);
        text += fmt::format("  {:<36} {}\n", fmt::format("{} {}", forms, option.values), option.help);
    }
    return text;
}

const Option& option_named(std::string_view name) {
    for (const Option& option : table)
        if (std::ranges::count(split(option.names, " "), name.substr(name.starts_with("--") ? 2 : 1)) > 0)
            return option;
    fail(ErrorClass::arg, "unknown option '{}'; mpiexec --help lists them", name);
}

/// Applies the option at the front of `words`, and returns the words after it.
Words apply_option(Words words, Options& options, bootstrap::Program& program) {
    const std::string_view word = words.front();
    const std::string_view name = word.substr(0, word.find('='));
    const Option& option = option_named(name);
    const std::size_t wanted = split(option.values, " ").size();
    std::vector<std::string> values;
    if (name != word)
        values.emplace_back(word.substr(name.size() + 1));
    for (words = words.subspan(1); values.size() < wanted && !words.empty(); words = words.subspan(1))
        values.push_back(words.front());
    if (values.size() != wanted)
        fail(ErrorClass::arg, "{} must be followed by {}", name, wanted > 0 ? option.values : "no value");
    option.apply({name, values, options, program});
    return words;
}

void add_program(Words words, Options& options) {
    bootstrap::Program program;
    while (!words.empty() && words.front().starts_with('-') && words.front() != "--")
        words = apply_option(words, options, program);
    if (!options.answer.empty())
        return;
    if (!words.empty() && words.front() == "--")
        words = words.subspan(1);
    if (words.empty())
        fail(ErrorClass::arg, "no program to run; try mpiexec -n 2 PROGRAM, or mpiexec --help");
    program.command = words.front();
    program.arguments.assign(words.begin() + 1, words.end());
    options.plan.programs.push_back(std::move(program));
}

} // namespace

Options parse_options(Words arguments) {
    Options options{.plan = {.directory = os::current_directory(), .environment = os::current_environment()}};
    // MPICH's launcher takes -1 there for no limit.
    if (const char* text = std::getenv("MPIEXEC_TIMEOUT"); text && *text && text != std::string_view("-1"))
        options.timeout = parse_timeout("MPIEXEC_TIMEOUT", text);
    for (auto start = arguments.begin();;) {
        const auto end = std::find(start, arguments.end(), ":");
        add_program({start, end}, options);
        if (end == arguments.end())
            return options;
        start = end + 1;
    }
}

} // namespace tutti::launcher
