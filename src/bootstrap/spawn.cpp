#include "bootstrap/spawn.hpp"

#include "base/text.hpp"
#include "base/wire.hpp"
#include "bootstrap/job.hpp"
#include "os/system.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace tutti::bootstrap {
namespace {

using Keys = std::map<std::string, std::string>;

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Keys that were given directly beat the file's.
void add_keys_from_file(Keys& keys, const std::string& path) {
    if (::access(path.c_str(), R_OK) != 0)
        fail_with_errno(ErrorClass::spawn, fmt::format("cannot read '{}', which the info key 'file' names", path));
    const std::string text = os::read_file(path);
    for (const std::string_view line : split(text, "\n")) {
        if (trimmed(line).empty() || trimmed(line).starts_with('#'))
            continue;
        const std::size_t sign = line.find('=');
        if (sign == std::string_view::npos)
            fail(ErrorClass::spawn, "{}: '{}' is not of the form KEY=VALUE", path, trimmed(line));
        keys.emplace(trimmed(line.substr(0, sign)), trimmed(line.substr(sign + 1)));
    }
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

void attach_unless_ended(JobId children) {
    try {
        Job::current().node_share(children);
    } catch (const Error&) {
        // They were started, and may be over already. Any other cause shows again when they are first addressed.
    }
}

} // namespace

Program program_for(const SpawnItem& item) {
    Keys keys(item.info.begin(), item.info.end());
    if (keys.contains("file"))
        add_keys_from_file(keys, keys["file"]);
    Program program{.command = item.command,
                    .arguments = item.arguments,
                    .count = keys.contains("soft") ? soft_count(keys["soft"], item.max_count) : item.max_count,
                    .directory = keys["wdir"],
                    .search_path = keys["path"],
                    .hosts = keys["host"],
                    .architecture = keys["arch"]};
    if (const std::string& prefix = keys[keys.contains("prefix") ? "prefix" : "ompi_prefix"]; !prefix.empty())
        program.environment = {put_first("PATH", prefix + "/bin"), put_first("LD_LIBRARY_PATH", prefix + "/lib")};
    for (const std::string_view line : split(keys["env"], "\n")) {
        if (line.find('=') == std::string_view::npos || line.starts_with('='))
            fail(ErrorClass::spawn, "the info key 'env' holds '{}', which is not of the form NAME=VALUE", line);
        program.environment.emplace_back(line);
    }
    return program;
}

Spawn::Spawn(const std::vector<SpawnItem>& items, std::string data) {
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
        answer_.emplace(Job::current().launcher().ask(registry::Verb::spawn, wire::encode(plan)));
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
        attach_unless_ended(result_.job);
    } catch (const Error& error) {
        note_failure(error);
    }
    answer_.reset();
    return &result_;
}

void Spawn::note_failure(const Error& error) {
    result_ = {.reason = error.what(), .errors = std::vector(result_.errors.size(), ErrorClass::spawn)};
}

} // namespace tutti::bootstrap
