#include "tutti/races/races.hpp"

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "runtime/record/record_file.hpp"
#include "tutti/races/blame.hpp"
#include "tutti/races/trial.hpp"

#include <algorithm>
#include <cstdio>

namespace tutti::command {
namespace {

constexpr const char* races_usage = R"(Usage: tutti races [OPTION...] -n N [MPIEXEC_OPTION...] PROGRAM [ARGUMENT...]
Runs a program again and again, each time with other choices where MPI leaves them open. If a run fails, hangs or
prints something else, it names the choice and exits with 1.

  --runs N    Try N shuffles (default: 16).
  -o FILE     Write the record of a bad run to FILE (default: race.record).
  -h, --help  Print this help.
)";

/// Choices that vary among so many good runs are taken to be harmless.
constexpr std::size_t good_runs_wanted = 4;
constexpr int runs_after_bad_one = 5;

struct RaceOptions {
    int runs = 16;
    std::string record_file = "race.record";
    /// For mpiexec.
    std::vector<std::string> command;
    bool wants_help = false;
};

RaceOptions parse_race_options(std::span<const std::string> words) {
    RaceOptions options;
    for (; !words.empty(); words = words.subspan(1)) {
        const std::string name = words[0].substr(0, words[0].find('='));
        options.wants_help = name == "-h" || name == "--help";
        const bool is_count = name == "-n" || name == "-np" || name == "--np";
        if (name != "--runs" && name != "-o" && !is_count)
            break;
        if (name == words[0] && (words = words.subspan(1)).empty())
            fail(ErrorClass::arg, "{} must be followed by a value", name);
        const std::string value = words[0].starts_with(name + "=") ? words[0].substr(name.size() + 1) : words[0];
        if (is_count)
            options.command.insert(options.command.end(), {name, value});
        else if (name == "-o")
            options.record_file = value;
        else if (options.runs = parse_integer<int>(value).value_or(0); options.runs < 1)
            fail(ErrorClass::arg, "--runs needs a number from 1, not {}", in_quotes(value));
    }
    if (words.empty())
        fail(ErrorClass::arg, "no program to run; try tutti races -n 4 PROGRAM, or tutti races --help");
    options.command.insert(options.command.end(), words.begin(), words.end());
    return options;
}

RunRecord record_of(const Trial& trial) {
    RunRecord ranks;
    for (const std::string& events : runtime::Record::read(trial.record_path()).events)
        ranks.push_back(runtime::RankRecord::decode(events));
    return ranks;
}

std::string name_of(const Trial& trial) {
    return trial.seed < 0 ? "the run with no shuffle" : fmt::format("the run with --shuffle {}", trial.seed);
}

class Search {
public:
    explicit Search(RaceOptions options) : options_(std::move(options)), command_(options_.command) {}

    int run() {
        Trial first = Trial::record(command_, -1);
        if (first.status != 0 && !has_used_mpi(first)) {
            std::fputs(first.errors.c_str(), stderr);
            fail(ErrorClass::other, "the program fails before MPI leaves it any choice");
        }
        limit_time(first.time);
        judge(std::move(first));
        for (int seed = 1; seed <= options_.runs && !has_seen_enough(seed); ++seed)
            judge(Trial::record(command_, seed));
        if (bad_)
            return report(*bad_), 1;
        fmt::print("no race was found in {} shuffled runs\n", options_.runs);
        return 0;
    }

private:
    static bool has_used_mpi(const Trial& trial) {
        return !os::read_file(trial.record_path()).empty() &&
               std::ranges::any_of(record_of(trial), [](const auto& rank) { return rank.sites.size() > 1; });
    }

    bool has_seen_enough(int seed) const {
        return bad_ && !good_.empty() && (good_.size() >= good_runs_wanted || seed > bad_->seed + runs_after_bad_one);
    }

    /// A hang in polls is never proved. A limit of the user's comes later, and so wins.
    void limit_time(os::Clock::duration first_run) {
        const auto limit = std::chrono::ceil<std::chrono::seconds>(10 * first_run + std::chrono::seconds(20));
        command_.insert(command_.begin(), {"--timeout", std::to_string(limit.count())});
    }

    void judge(Trial trial) {
        const bool is_good = trial.status == 0 && (good_.empty() || !first_difference(trial));
        if (is_good)
            good_.push_back(std::move(trial));
        else if (!bad_)
            bad_ = std::move(trial);
    }

    /// A line that a replay does not repeat, such as a time, depends on more than MPI's choices, and is not compared.
    std::optional<LinePlace> first_difference(const Trial& trial) {
        const auto find = [&]() -> std::optional<LinePlace> {
            for (const LinePlace& place : trial.differences_from(good_.front()))
                if (!noise_.contains(place))
                    return place;
            return {};
        };
        for (const Trial* original : {&trial, &std::as_const(good_).front()})
            if (!bad_ && find())
                noise_.merge(original->replay(command_).differences_from(*original));
        return find();
    }

    std::string symptom_of(const Trial& bad) {
        if (bad.status != 0)
            return fmt::format("{} with status {}", bad.status == ETIMEDOUT ? "hangs, and ends" : "fails", bad.status);
        const LinePlace place = first_difference(bad).value();
        const auto line_in = [&](const Trial& trial) {
            return trial.output.contains(place) ? in_quotes(trial.output.at(place)) : "nothing";
        };
        return fmt::format("prints something else: rank {} has {} in place of {}", place.first, line_in(bad),
                           line_in(good_.front()));
    }

    std::string cause_of(const Trial& bad) const {
        if (good_.empty())
            return as_report_line("hint: every run fails, so the cause is likely no race");
        std::vector<RunRecord> good;
        for (const Trial& trial : std::span(good_).first(std::min(good_.size(), good_runs_wanted)))
            good.push_back(record_of(trial));
        const std::vector<runtime::RankGroup> lines = blame_choice(record_of(bad), good);
        return !lines.empty()
                   ? draw_groups(lines)
                   : as_report_line("hint: its messages matched as in a good run, so it depends on buffering, "
                                    "on a collective not waiting, or on the result of a test or a cancel");
    }

    void report(const Trial& bad) {
        std::fputs(bad.errors.c_str(), stderr);
        fmt::print("race: {} {}{}\n", name_of(bad), symptom_of(bad), cause_of(bad));
        std::fflush(stdout);
        if (!os::write_all(runtime::create_record_file(options_.record_file), os::read_file(bad.record_path())))
            fail_with_errno(ErrorClass::io, "cannot write the record " + in_quotes(options_.record_file));
        std::string replay = "mpiexec --replay " + display_word(options_.record_file);
        for (const std::string& word : options_.command)
            replay += " " + display_word(word);
        fmt::print("to replay it: {}\n", replay);
    }

    RaceOptions options_;
    std::vector<std::string> command_;
    /// The first is the one that others are compared with.
    std::vector<Trial> good_;
    std::optional<Trial> bad_;
    std::set<LinePlace> noise_;
};

} // namespace

int find_races(std::span<const std::string> words) {
    RaceOptions options = parse_race_options(words);
    if (options.wants_help)
        return std::fputs(races_usage, stdout) < 0;
    return Search(std::move(options)).run();
}

} // namespace tutti::command
