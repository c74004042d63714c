#include "launcher/stdio/output_style.hpp"

#include "base/error.hpp"
#include "os/system.hpp"

#include <unistd.h>

#include <array>
#include <ctime>

namespace tutti::launcher {
namespace {

std::string time_of_day() {
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%a %b %e %T %Y", ::localtime_r(&now, &parts))};
}

std::string expand(std::string_view pattern, const PatternValues& values) {
    std::string text;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
        if (pattern[at] != '%' || at + 1 == pattern.size()) {
            text += pattern[at];
            continue;
        }
        switch (pattern[++at]) {
        case 'r':
            text += std::to_string(values.rank);
            break;
        case 'R':
            text += fmt::format("{:0{}}", values.rank, values.rank_digits);
            break;
        case 'h':
            text += values.host;
            break;
        case 's':
            text += values.stream == STDOUT_FILENO ? "stdout" : "stderr";
            break;
        case 't':
            text += time_of_day();
            break;
        case 'g':
            text += '0';
            break; // Hydra's number for the job.
        case '%':
            text += '%';
            break;
        default:
            text += pattern.substr(at - 1, 2);
        }
    }
    return text;
}

} // namespace

std::string StreamStyle::mark_lines(std::string text) {
    if (prefix_.empty() || text.empty())
        return text;
    const std::string prefix = expand(prefix_, values_);
    std::string marked;
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
        marked.append(is_within_line_ ? "" : prefix).append(line);
        is_within_line_ = !line.ends_with('\n');
        rest.remove_prefix(line.size());
    }
    return marked;
}

void Stylist::set(const OutputStyle& style, int job_size) {
    style_ = style;
    rank_digits_ = static_cast<int>(std::to_string(job_size).size());
}

StreamStyle Stylist::style_for(int stream, int rank) const {
    StreamStyle style;
    style.values_ = {rank, rank_digits_, stream, os::host_name()};
    style.prefix_ = style_.prefix;
    style.path_ = expand(stream == STDOUT_FILENO ? style_.output_file : style_.error_file, style.values_);
    style.is_shown_ = style.path_.empty() || style_.copies;
    return style;
}

} // namespace tutti::launcher
