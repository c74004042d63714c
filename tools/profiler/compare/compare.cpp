#include "profiler/compare/compare.hpp"

#include "base/printable.hpp"
#include "base/text.hpp"
#include "profiler/compare/changes.hpp"
#include "profiler/report/formats.hpp"
#include "profiler/report/outputs.hpp"
#include "profiler/report/words.hpp"

#include <nlohmann/json.hpp>

#include <cstdio>
#include <filesystem>

namespace tutti::profiler {
namespace {

constexpr int has_grown = 1;
constexpr int cannot_compare = 2;

struct Comparison {
    explicit Comparison(std::vector<StoredProfile> profiles) : runs(std::move(profiles)), scaling(scaling_of(runs)) {
        if (runs.size() > 2 && !scaling)
            fail(ErrorClass::arg, "all {} runs have {} ranks; give two to compare, or runs at several rank counts",
                 runs.size(), runs[0].ranks);
        if (runs.size() == 2) {
            verdict = verdict_of(runs[0], runs[1]);
            changes = changes_between(runs[0], runs[1]);
        }
        for (const StoredProfile& run : runs)
            if (run.exit_status != 0)
                notes.push_back(run.exit_status
                                    ? fmt::format("the run in {} failed, with status {}", run.path, *run.exit_status)
                                    : fmt::format("the run in {} had not ended", run.path));
    }

    std::vector<StoredProfile> runs;
    std::optional<Scaling> scaling;
    /// Of two runs.
    std::string verdict;
    std::vector<Change> changes;
    std::vector<std::string> notes;
};

std::optional<double> parse_limit(std::string_view typed) {
    if (typed.empty())
        return {};
    const std::string_view text = trimmed(typed.substr(0, typed.size() - (typed.ends_with('%') ? 1 : 0)));
    double percent = -1;
    const auto [end, error] = std::from_chars(text.begin() + (text.starts_with('+') ? 1 : 0), text.end(), percent);
    if (error != std::errc{} || end != text.end() || !(percent >= 0 && percent < 1e9))
        fail(ErrorClass::arg, "--fail-above needs a percentage, such as 5 or 2.5, not '{}'", typed);
    return percent / 100;
}

std::string as_text(const Comparison& comparison) {
    std::string text;
    const auto add_line = [&](const std::string& line) { text += printable(line) + "\n"; };
    if (!comparison.verdict.empty())
        add_line(comparison.verdict);
    for (const Change& change : comparison.changes)
        if (!change.text.empty())
            add_line("  * " + change.text);
    if (const std::optional<Scaling>& scaling = comparison.scaling) {
        const StoredProfile& first = *scaling->runs.front();
        add_line("  ranks       time   speed-up   efficiency   in calls");
        for (const StoredProfile* run : scaling->runs)
            add_line(fmt::format("{:>7} {:>10} {:>10.2f} {:>12} {:>10}", run->ranks,
                                 time_text(scaled(second, run->time)), first.time / run->time,
                                 percent_text(first.time * first.ranks / run->time / run->ranks),
                                 percent_text(std::max(1 - run->computing / run->time, 0.0))));
        for (const std::string& sentence : scaling->sentences)
            add_line("  * " + sentence);
    }
    for (const std::string& note : comparison.notes)
        add_line("  note: " + note);
    return text;
}

std::string as_page_data(const Comparison& comparison) {
    using Json = nlohmann::json;
    Json json{
        {"verdict", comparison.verdict}, {"notes", comparison.notes}, {"changes", Json::array()}, {"scaling", nullptr}};
    for (const StoredProfile& run : comparison.runs) {
        Json calls = Json::array();
        for (const auto& [name, call] : run.calls)
            calls.push_back(Json{{"call", name}, {"seconds", call.time}});
        json["runs"].push_back(Json{{"file", run.path},
                                    {"command", run.command},
                                    {"ranks", run.ranks},
                                    {"seconds", run.time},
                                    {"computing", run.computing},
                                    {"calls", std::move(calls)}});
    }
    for (const auto& [what, site, before, after, text] : comparison.changes)
        json["changes"].push_back(
            Json{{"what", what}, {"site", site}, {"before", before}, {"after", after}, {"text", text}});
    if (const std::optional<Scaling>& scaling = comparison.scaling) {
        json["scaling"] = {{"call", scaling->limiting_call}, {"sentences", scaling->sentences}};
        for (const StoredProfile* run : scaling->runs)
            json["scaling"]["runs"].push_back(run - comparison.runs.data());
    }
    return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

int compare(const std::string& page, std::optional<double> limit, std::span<const std::string> files) {
    if (files.size() < 2 || (limit && files.size() > 2))
        fail(ErrorClass::arg, "{} needs two profiles, as in: tutti compare OLD.json NEW.json",
             limit ? "--fail-above" : "compare");
    std::vector<StoredProfile> profiles;
    for (const std::string& file : files) {
        if (std::error_code ignored; std::filesystem::equivalent(file, page, ignored))
            fail(ErrorClass::arg, "the page would replace the profile {}", file);
        profiles.push_back(read_profile(file));
    }
    const Comparison comparison(std::move(profiles));
    if (std::fputs(as_text(comparison).c_str(), stdout) < 0 || std::fflush(stdout) != 0)
        fail_with_errno(ErrorClass::io, "cannot write the comparison");
    if (!page.empty())
        write_file(page, as_page(Page::comparison, as_page_data(comparison)));
    if (!limit)
        return 0;
    // A run that crashes early would pass for a quick one.
    if (!comparison.notes.empty())
        fail(ErrorClass::arg, "--fail-above cannot judge: {}", comparison.notes.front());
    constexpr double rounding_error = 1e-12;
    const double growth = growth_of(comparison.runs[0], comparison.runs[1]);
    if (growth <= *limit + rounding_error)
        return 0;
    std::fprintf(stderr, "tutti: the time has grown by %.2f%%, which is above the limit of %g%%\n", 100 * growth,
                 100 * *limit);
    return has_grown;
}

} // namespace

int compare_profiles(std::span<const std::string> words) try {
    if (words.size() < 2)
        fail(ErrorClass::arg, "this program is for tutti compare to run");
    return compare(words[0], parse_limit(words[1]), words.subspan(2));
} catch (const std::exception& error) {
    std::fprintf(stderr, "tutti: %s\n", printable(error.what()).c_str());
    return cannot_compare;
}

} // namespace tutti::profiler
