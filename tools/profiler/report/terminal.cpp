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
    std::string text = fmt::format("tutti: profile: {} rank{} ran for {}, {} of it in {} calls\n", report.size,
                                   report.size == 1 ? "" : "s", time_text(report.length),
                                   percent_text(ratio(report.time_in_calls(), report.total_time())), report.events);
    const auto add_line = [&](const std::string& line) { text += "  " + printable(line) + "\n"; };
    if (const Efficiency& factors = report.efficiency; !report.ranks.empty())
        add_line(fmt::format("efficiency {} = load balance {} x serialisation {} x transfer {}",
                             percent_text(factors.parallel()), percent_text(factors.load_balance),
                             percent_text(factors.serialisation), percent_text(factors.transfer)));
    for (const StandstillReport& group : first_few(report.standstills))
        add_line("! " + group.text);
    for (const Finding& finding : first_few(report.findings)) {
        add_line("* " + finding.text);
        add_line("  remedy: " + finding.remedy);
    }
    if (report.findings.empty() && report.standstills.empty())
        add_line("no findings");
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
