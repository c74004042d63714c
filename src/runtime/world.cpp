#include "runtime/world.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/job.hpp"

#include <cstdlib>

namespace tutti::runtime {

std::string world_text(JobId job, RankRange world) {
    return fmt::format("{:08x}:{}:{}", job, world.first, world.size);
}

std::optional<RankRange> parse_world(std::string_view text, ProcessName member) {
    auto fields = split(text, ":");
    fields.resize(3);
    const RankRange world{parse_integer<int>(fields[1]).value_or(-1), parse_integer<int>(fields[2]).value_or(0)};
    const bool holds_member = world.first >= 0 && world.first <= member.rank && member.rank - world.first < world.size;
    return parse_integer<JobId>(fields[0], 16) == member.job && holds_member ? std::optional(world) : std::nullopt;
}

RankRange world_ranks(const Job& job) {
    static const RankRange world = [&] {
        const char* text = std::getenv(world_variable);
        return parse_world(text ? text : "", job.self()).value_or(RankRange{0, job.size()});
    }();
    return world;
}

} // namespace tutti::runtime
