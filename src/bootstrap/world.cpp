#include "bootstrap/world.hpp"

#include "base/text.hpp"
#include "bootstrap/job.hpp"

#include <cstdlib>

namespace tutti::bootstrap {
namespace {

RankRange find_world() {
    const Job& job = Job::current();
    const char* text = std::getenv(world_variable);
    auto fields = split(text ? text : "", ":");
    fields.resize(3);
    // A process inherits the variable from whichever job started it.
    if (parse_integer<JobId>(fields[0], 16) != job.self().job)
        return {0, job.size()};
    const RankRange world{parse_integer<int>(fields[1]).value_or(-1), parse_integer<int>(fields[2]).value_or(0)};
    const int rank = job.self().rank;
    if (world.first < 0 || world.first > rank || world.size <= rank - world.first ||
        world.size > job.size() - world.first)
        fail(ErrorClass::other, "{} is '{}', which mpiexec did not set", world_variable, text);
    return world;
}

} // namespace

RankRange world_ranks() {
    static const RankRange world = find_world();
    return world;
}

} // namespace tutti::bootstrap
