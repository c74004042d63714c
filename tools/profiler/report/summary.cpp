#include "base/printable.hpp"
#include "profiler/report/formats.hpp"
#include "profiler/report/words.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

constexpr std::size_t most_of_each = 5;

template <typename T>
std::span<const T> first_few(const std::vector<T>& items) {
    return std::span(items).first(std::min(items.size(), most_of_each));
}

} // namespace

std::string as_summary(const Report& report) {
    Nanoseconds in_calls = 0;
    for (const RankReport& rank : report.ranks)
        in_calls += rank.length - rank.work - rank.stolen;
    std::string text = fmt::format("tutti: profile: {} rank{} ran for {}, {} of it in {} calls\n", report.size,
                                   report.size == 1 ? "" : "s", time_text(report.length),
                                   percent_text(ratio(in_calls, report.total_time())), report.events);
    const auto add_line = [&](const std::string& line) { text += "  " + printable(line) + "\n"; };
    for (const Standstill& group : first_few(report.standstills))
        add_line("! " + group.text);
    for (const Finding& finding : first_few(report.findings))
        add_line("* " + finding.text);
    if (report.findings.empty() && report.standstills.empty())
        add_line("no findings: no rank holds the others up");
    for (const CallReport& call : first_few(report.calls)) {
        const Line& line = call.lines.front().line;
        add_line(fmt::format("{:>6} {:<20} {:>9} call{} {}at {}",
                             percent_text(ratio(call.usage.time, report.total_time())), line.call, call.usage.calls,
                             call.usage.calls == 1 ? ", " : "s,", call.lines.size() > 1 ? "longest " : "", line.place));
    }
    for (const std::string& note : report.notes)
        add_line("note: " + note);
    return text;
}

} // namespace tutti::profiler
