#include "profiler/options.hpp"

#include "base/text.hpp"
#include "runtime/job_control_block.hpp"
#include "runtime/pmi/detect.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

namespace tutti::profiler {
namespace {

constexpr const char* usage = R"(Usage: tutti profile [OPTION...] -n N [MPIEXEC-OPTION...] PROGRAM [ARGUMENT...]
Runs a program on N ranks, and tells why it is slow. Under srun, leave -n out: srun tutti profile PROGRAM

  -o FILE          Write the page to FILE (default: report.html).
  --json FILE      Write the same data as JSON to FILE (default: the page's name, with .json).
  --otf2[=FOLDER]  Write every call to a trace in FOLDER (default: the page's name, with .otf2).
  --live[=PORT]    Serve the page on loopback during the run (default: any free port).
  --ratio R        Run R analysers for each rank, from 0 to 1, and one or more on each node (default: 0.0625).
  -h, --help       Print this help.
)";

double parse_ratio(const std::string& text) {
    char* end = nullptr;
    const double ratio = std::strtod(text.c_str(), &end);
    if (*end != '\0' || !(ratio >= 0 && ratio <= 1))
        fail(ErrorClass::arg, "--ratio needs a number from 0 to 1, not '{}'", text);
    return ratio;
}

int parse_between(std::string_view name, std::string_view text, const char* noun, int least, int most) {
    const int number = parse_integer<int>(text).value_or(least - 1);
    if (number < least || number > most)
        fail(ErrorClass::arg, "{} needs {} from {} to {}, not '{}'", name, noun, least, most, text);
    return number;
}

/// The page's name with another ending.
std::string beside(const std::string& page, const char* ending) {
    return page.substr(0, page.size() - (page.ends_with(".html") ? 5 : 0)) + ending;
}

/// Such as /dev/null, beside which nothing belongs.
bool is_special(const std::string& path) {
    struct stat facts {};
    return path.starts_with("/dev/std") || (::stat(path.c_str(), &facts) == 0 && !S_ISREG(facts.st_mode));
}

/// Nothing unless a launcher other than mpiexec has invited this process.
std::optional<int> rank_under_other_launcher() {
    if (std::ranges::none_of(runtime::foreign::contact_variables, [](const char* name) { return std::getenv(name); }))
        return {};
    for (const char* name : {std::getenv("PMI_FD") ? "PMI_RANK" : "PMI_ID", "PMIX_RANK"})
        if (const char* text = std::getenv(name))
            return parse_integer<int>(text);
    return {};
}

class Parser {
public:
    explicit Parser(std::span<const std::string> words) : rest_(words) {}

    Options parse() {
        while (!rest_.empty() && options_.answer.empty() && apply_option()) {
        }
        if (!options_.answer.empty())
            return options_;
        if (options_.ranks == 0 && !rest_.empty() && rest_.front().starts_with('-'))
            fail(ErrorClass::arg, "unknown option '{}'; tutti profile --help lists them, and mpiexec's go after -n N",
                 rest_.front());
        options_.own_rank = options_.ranks == 0 ? own_rank_ : std::nullopt;
        if ((options_.ranks == 0 && !own_rank_) || rest_.empty())
            fail(ErrorClass::arg, "no {}; try tutti profile -n 4 PROGRAM, or tutti profile --help",
                 rest_.empty() ? "program to run" : "number of ranks");
        options_.command.assign(rest_.begin(), rest_.end());
        if (options_.json.empty() && !is_special(options_.page))
            options_.json = beside(options_.page, ".json");
        if (wants_trace_ && options_.trace_folder.empty())
            options_.trace_folder = beside(options_.page, ".otf2");
        return options_;
    }

private:
    /// False if the next word is none of ours.
    bool apply_option() {
        name_ = rest_.front().substr(0, rest_.front().find('='));
        if (name_ == "-n" || name_ == "-np" || name_ == "--np") {
            options_.ranks = parse_between(name_, take_value(), "a number of ranks", 1, runtime::most_ranks);
        } else if (name_ == "-o" || name_ == "--output") {
            options_.page = take_value();
        } else if (name_ == "--json") {
            options_.json = take_value();
        } else if (name_ == "--ratio") {
            options_.ratio = parse_ratio(take_value());
        } else if (name_ == "--otf2") {
            wants_trace_ = true;
            options_.trace_folder = take_value_or("");
        } else if (name_ == "--live") {
            options_.live_port = parse_between(name_, take_value_or("0"), "a port", 0, UINT16_MAX);
        } else if (name_ == "-h" || name_ == "--help") {
            options_.answer = usage;
        } else {
            return false;
        }
        return true;
    }

    std::string take_word() { return std::exchange(rest_, rest_.subspan(1)).front(); }

    std::string take_value() {
        const std::string word = take_word();
        std::string value = word != name_ ? word.substr(name_.size() + 1) : rest_.empty() ? "" : take_word();
        if (value.empty())
            fail(ErrorClass::arg, "{} must be followed by a value", name_);
        return value;
    }

    /// Until -n has been given, the next word cannot be the program, unless there is no need of that.
    std::string take_value_or(const char* otherwise) {
        if (rest_.front() != name_ ||
            (options_.ranks == 0 && !own_rank_ && rest_.size() > 1 && !rest_[1].starts_with('-')))
            return take_value();
        take_word();
        return otherwise;
    }

    std::span<const std::string> rest_;
    std::optional<int> own_rank_ = rank_under_other_launcher();
    std::string name_;
    bool wants_trace_ = false;
    Options options_;
};

} // namespace

Options parse_options(std::span<const std::string> words) {
    return Parser(words).parse();
}

} // namespace tutti::profiler
