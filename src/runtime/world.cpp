#include "runtime/world.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/job.hpp"

#include <cstdlib>

namespace tutti::runtime {
namespace {

/// Empty unless the text gives ranks of that job.
RankRange parse_ranks(std::string_view text, JobId job) {
    auto fields = split(text, ":");
    fields.resize(3);
    const RankRange ranks{parse_integer<int>(fields[1]).value_or(-1), parse_integer<int>(fields[2]).value_or(0)};
    return parse_integer<JobId>(fields[0], 16) == job && ranks.first >= 0 ? ranks : RankRange{};
}

} // namespace

std::string world_text(JobId job, RankRange world) {
    return fmt::format("{:08x}:{}:{}", job, world.first, world.size);
}

std::optional<RankRange> parse_world(std::string_view text, ProcessName member) {
    const RankRange world = parse_ranks(text, member.job);
    return world.holds(member.rank) ? std::optional(world) : std::nullopt;
}

RankRange world_ranks(const Job& job) {
    static const RankRange world = [&] {
        const char* text = std::getenv(world_variable);
        return parse_world(text ? text : "", job.self()).value_or(RankRange{0, job.size()});
    }();
    return world;
}

RankRange analyser_ranks(const Job& job) {
    const char* text = std::getenv(analyser_variable);
    return parse_ranks(text ? text : "", job.self().job);
}

bool is_watched(const Job& job) {
    const RankRange analyser = analyser_ranks(job);
    return analyser.size > 0 && !analyser.holds(job.self().rank);
}

} // namespace tutti::runtime
