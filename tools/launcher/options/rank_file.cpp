#include "launcher/options/rank_file.hpp"

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "launcher/options/words.hpp"
#include "os/cpu/cpus.hpp"
#include "os/system.hpp"
#include "os/text_file.hpp"

namespace tutti::launcher {
namespace {

/// Of all ranks together, so that a short file cannot ask for gigabytes.
constexpr std::size_t most_named_cores = 16 * std::size_t{runtime::most_ranks};

struct RankLine {
    int rank = 0;
    Host host;
    std::vector<CoreChoice> cores;
};

/// Reads "2-3", "1:0,1", "1:*" or several of those with ';' between them.
std::vector<CoreChoice> parse_cores(std::string_view text) {
    std::vector<CoreChoice> choices;
    bool is_sound = true;
    for (const std::string_view part : split(text, ";")) {
        const std::size_t colon = part.find(':');
        const std::string_view cores = part.substr(colon + 1);
        CoreChoice& choice = choices.emplace_back(CoreChoice{.cores = parse_cpu_numbers(cores)});
        if (colon != npos)
            choice.package = parse_integer<int>(part.substr(0, colon)).value_or(CoreChoice::any);
        is_sound &= (cores == "*" || !choice.cores.empty()) && (colon == npos || choice.package >= 0);
        is_sound &= std::ssize(choices) <= os::most_cpus / 64;
        if (!is_sound)
            break;
    }
    if (!is_sound || choices.empty())
        fail(ErrorClass::arg, "slot takes cores such as 2-3, or a socket and its cores such as 1:0,1, not {}",
             in_quotes(text));
    return choices;
}

Host find_host(std::string_view name, const HostList* others) {
    if (!name.starts_with("+n")) {
        const HostList list = HostList::parse(name);
        if (list.mentions().size() > 1)
            fail(ErrorClass::arg, "a rank has one host, not {}", in_quotes(name));
        return {.name = list.hosts().front().name, .user = list.hosts().front().user};
    }
    const std::size_t count = others ? others->hosts().size() : 1;
    const std::size_t index = parse_integer<std::size_t>(name.substr(2)).value_or(count);
    if (index >= count)
        fail(ErrorClass::arg, "the job's hosts are +n0 to +n{}, not {}", count - 1, in_quotes(name));
    return others ? Host{.name = others->hosts()[index].name, .user = others->hosts()[index].user}
                  : Host{.name = os::host_name()};
}

RankLine parse_line(Words words, const HostList* others) {
    // Spaces round '=' and within the cores part nothing.
    std::string spaced;
    for (const Word& word : words)
        spaced.append(word.text).append(" ");
    const std::vector<std::string_view> parts = split(spaced, "= ");
    if (parts.size() < 5 || lower_case(parts[0]) != "rank" || !lower_case(parts[3]).starts_with("slot"))
        fail(ErrorClass::arg, "a line must be like 'rank 0=alpha slot=2-3'");
    const int rank = parse_integer<int>(parts[1]).value_or(-1);
    if (rank < 0 || rank >= runtime::most_ranks)
        fail(ErrorClass::arg, "a rank is a number below {}, not {}", runtime::most_ranks, in_quotes(parts[1]));
    std::string cores;
    for (const std::string_view part : std::span(parts).subspan(4)) {
        const bool would_fuse = !cores.empty() && std::isdigit(static_cast<unsigned char>(cores.back())) != 0 &&
                                std::isdigit(static_cast<unsigned char>(part.front())) != 0;
        cores.append(would_fuse ? " " : "").append(part);
    }
    return {rank, find_host(parts[2], others), parse_cores(cores)};
}

} // namespace

std::vector<std::int32_t> parse_cpu_numbers(std::string_view list) {
    std::vector<std::int32_t> numbers;
    for (const std::string_view range : split(list, ",")) {
        const std::size_t dash = range.find('-');
        const int first = parse_integer<int>(range.substr(0, dash)).value_or(-1);
        const int last = dash == npos ? first : parse_integer<int>(range.substr(dash + 1)).value_or(-1);
        if (first < 0 || last < first || last >= os::most_cpus || std::ssize(numbers) > os::most_cpus)
            return {};
        for (int number = first; number <= last; ++number)
            numbers.push_back(number);
    }
    return numbers;
}

RankFile RankFile::read(const std::string& path, const HostList* others) {
    std::map<int, RankLine> lines;
    std::size_t named_cores = 0;
    os::for_each_line("rank file", path, [&](std::string_view text) {
        const std::vector<Word> words = split_words(text.substr(0, text.find('#')));
        if (words.empty())
            return;
        const RankLine line = parse_line(words, others);
        for (const CoreChoice& choice : line.cores)
            if ((named_cores += choice.cores.size()) > most_named_cores)
                fail(ErrorClass::arg, "the file passes the limit of {} cores", most_named_cores);
        if (!lines.emplace(line.rank, line).second)
            fail(ErrorClass::arg, "rank {} has a line already", line.rank);
    });
    RankFile file;
    for (auto& [rank, line] : lines) {
        if (rank != std::ssize(file.cores_by_rank))
            break;
        file.hosts.add(line.host);
        file.cores_by_rank.push_back(std::move(line.cores));
    }
    if (lines.empty() || file.cores_by_rank.size() < lines.size())
        fail(ErrorClass::arg, "the rank file {} has no line for rank {}", path, file.cores_by_rank.size());
    return file;
}

} // namespace tutti::launcher
