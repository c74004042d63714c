#include "runtime/dynamic/spawn.hpp"

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "base/wire.hpp"
#include "os/system.hpp"
#include "os/text_file.hpp"
#include "runtime/job.hpp"

#include <algorithm>
#include <cstdlib>

namespace tutti::runtime {
namespace {

using Keys = std::map<std::string, std::string>;

/// What stands in quotes, or else before a '#' that follows a blank.
std::string_view value_in(std::string_view text) {
    if (const std::string_view word = trimmed(text); word.starts_with('"') || word.starts_with('\'')) {
        const std::size_t end = word.find(word.front(), 1);
        if (const std::string_view rest = trimmed(word.substr(end + 1));
            end != npos && (rest.empty() || rest[0] == '#'))
            return word.substr(1, end - 1);
    }
    for (std::size_t sign = 0; (sign = text.find('#', sign)) != npos; ++sign)
        if (std::ranges::any_of(blanks, [&](auto blank) { return text.substr(0, sign).ends_with(blank); }))
            return trimmed(text.substr(0, sign));
    return trimmed(text);
}

/// The two sides of the first '='.
std::pair<std::string_view, std::string_view> sides_of(std::string_view text, std::string_view form) {
    const std::size_t sign = text.find('=');
    if (sign == npos || trimmed(text.substr(0, sign)).empty())
        fail(ErrorClass::spawn, "{} is not of the form {}", in_quotes(text), form);
    return {trimmed(text.substr(0, sign)), text.substr(sign + 1)};
}

/// The first line for a key counts, but each line for `env` sets a variable.
Keys read_keys(const std::string& path) {
    Keys keys;
    os::for_each_line("spawn file", path, [&](std::string_view line) {
        line = trimmed(line);
        if (line.empty() || line.starts_with('#') || line.starts_with("//"))
            return;
        const auto [key, rest] = sides_of(line, "KEY=VALUE");
        if (!equal_ignoring_case(key, "env") || value_in(rest).empty()) {
            keys.emplace(lower_case(key), value_in(rest));
            return;
        }
        const bool is_quoted = trimmed(rest).find_first_of("\"'") == 0;
        const auto [name, value] = sides_of(is_quoted ? value_in(rest) : rest, "NAME=VALUE");
        keys["env"] += fmt::format("{}={}\n", name, is_quoted ? value : value_in(value));
    });
    return keys;
}

/// The largest number up to `most` in "FIRST[:LAST[:STEP]]", or a negative one.
Count largest_in_range(std::string_view range, int most) {
    std::vector<Count> numbers;
    const auto words = split(range, ":");
    for (const std::string_view word : words)
        if (const auto number = parse_integer<int>(trimmed(word)))
            numbers.push_back(*number);
    if (numbers.empty() || numbers.size() != words.size() || numbers.size() > 3 || (numbers.size() == 3 && !numbers[2]))
        fail(ErrorClass::spawn, "the info key 'soft' holds '{}', which is not FIRST[:LAST[:STEP]]", range);
    const Count first = numbers[0];
    const Count last = numbers.size() > 1 ? numbers[1] : first;
    const Count step = numbers.size() > 2 ? numbers[2] : 1;
    if (step > 0) {
        const Count top = std::min<Count>(last, most);
        return top < first ? -1 : top - (top - first) % step;
    }
    const Count largest = first <= most ? first : first - round_up(first - most, -step);
    return largest < last ? -1 : largest;
}

int soft_count(std::string_view ranges, int most) {
    Count largest = -1;
    for (const std::string_view range : split(ranges, ","))
        largest = std::max(largest, largest_in_range(range, most));
    if (largest < 0)
        fail(ErrorClass::spawn, "the info key 'soft' is '{}', which allows no number from 0 to {}", ranges, most);
    return static_cast<int>(largest);
}

std::string put_first(const char* variable, const std::string& folder) {
    const char* rest = std::getenv(variable);
    return rest && *rest ? fmt::format("{}={}:{}", variable, folder, rest) : fmt::format("{}={}", variable, folder);
}

void attach_unless_ended(Job& job, JobId children) {
    try {
        job.node_share(children);
    } catch (const Error&) {
        // They were started, and may be over already. Any other cause shows again when they are first addressed.
    }
}

} // namespace

Program program_for(const SpawnItem& item) {
    Keys keys(item.info.begin(), item.info.end());
    if (keys.contains("file"))
        keys.merge(read_keys(keys["file"])); // Keys that were given directly stay.
    Program program{.command = item.command,
                    .arguments = item.arguments,
                    .count = keys.contains("soft") ? soft_count(keys["soft"], item.max_count) : item.max_count,
                    .directory = keys["wdir"],
                    .search_path = keys["path"],
                    .hosts = keys[keys.contains("host") ? "host" : "add-host"],
                    .architecture = keys["arch"],
                    .host_file = keys[keys.contains("hostfile") ? "hostfile" : "add-hostfile"]};
    if (const std::string& prefix = keys[keys.contains("prefix") ? "prefix" : "ompi_prefix"]; !prefix.empty())
        program.environment = {put_first("PATH", prefix + "/bin"), put_first("LD_LIBRARY_PATH", prefix + "/lib")};
    for (const std::string_view line : split(keys["env"], "\n")) {
        if (line.find('=') == std::string_view::npos || line.starts_with('='))
            fail(ErrorClass::spawn, "the info key 'env' holds '{}', which is not of the form NAME=VALUE", line);
        program.environment.emplace_back(line);
    }
    return program;
}

Spawn::Spawn(Job& job, const std::vector<SpawnItem>& items, std::string data) : job_(job) {
    Count wanted = 0;
    for (const SpawnItem& item : items)
        if ((wanted += item.max_count) > most_ranks || item.max_count < 0)
            fail(ErrorClass::arg, "cannot spawn {} copies of '{}': a job has from 1 to {} ranks", item.max_count,
                 item.command, most_ranks);
    result_.errors.assign(static_cast<std::size_t>(wanted), ErrorClass::spawn);
    try {
        JobPlan plan{{}, os::current_directory(), os::current_environment(), std::move(data)};
        for (auto errors = result_.errors.begin(); const SpawnItem& item : items) {
            const int count = plan.programs.emplace_back(program_for(item)).count;
            std::fill_n(errors, count, ErrorClass::success);
            errors += item.max_count;
            result_.size += count;
        }
        answer_.emplace(job.launcher().ask(registry::Verb::spawn, wire::encode(plan)));
    } catch (const Error& error) {
        note_failure(error);
    }
}

const SpawnResult* Spawn::test(os::Deadline wait_until) {
    if (!answer_)
        return &result_;
    try {
        const std::optional<std::string> reply = answer_->next(wait_until);
        if (!reply)
            return nullptr;
        result_.job = wire::decode<JobId>(*reply);
        attach_unless_ended(job_, result_.job);
    } catch (const Error& error) {
        note_failure(error);
    }
    answer_.reset();
    return &result_;
}

void Spawn::note_failure(const Error& error) {
    result_ = {.reason = error.what(), .errors = std::vector(result_.errors.size(), ErrorClass::spawn)};
}

} // namespace tutti::runtime
