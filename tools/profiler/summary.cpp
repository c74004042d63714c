#include "profiler/formats.hpp"
#include "profiler/words.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

constexpr std::size_t most_of_each = 5;

template <typename T>
std::span<const T> first_few(const std::vector<T>& items) {
    return std::span(items).first(std::min(items.size(), most_of_each));
}

/// Names from the program must not steer the terminal, by control characters of ASCII or of Latin-1.
std::string printable(std::string text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto byte = static_cast<unsigned char>(text[at]);
        if (byte < ' ' || byte == 0x7f || (byte >= 0x80 && byte < 0xa0 && at > 0 && text[at - 1] == '\xc2'))
            text[at] = '?';
    }
    return text;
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
    if (report.findings.empty())
        add_line("no findings: no rank holds the others up");
    for (const CallReport& call : first_few(report.calls)) {
        const Line& line = call.lines.front().line;
        add_line(fmt::format("{:>6} {:<20} {:>9} calls, {}at {}", percent_text(ratio(call.usage.time, report.total_time())),
                             line.call, call.usage.calls, call.lines.size() > 1 ? "longest " : "", line.place));
    }
    for (const std::string& note : report.notes)
        add_line("note: " + note);
    return text;
}

} // namespace tutti::profiler
