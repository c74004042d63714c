#include "mpi/check/origins.hpp"

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "engine/progress/call.hpp"
#include "mpi/check/report.hpp"

#include <map>

namespace tutti::mpi::check {
namespace {

std::map<std::pair<Kind, Index>, Origin>& origins() {
    static Immortal<std::map<std::pair<Kind, Index>, Origin>> all;
    return *all;
}

} // namespace

bool is_on() {
    // Bad suppressions are refused at the start, and not at the first finding.
    static const bool is_set = settings().check != 0 && (suppressions(), true);
    return is_set;
}

const runtime::Site& Origin::place() const {
    static Immortal<std::map<const void*, runtime::Site>> places;
    const auto [known, is_new] = places->try_emplace(site);
    return is_new ? known->second = runtime::Site::of_call(site) : known->second;
}

Origin Origin::here() {
    const engine::Call* call = engine::Call::current();
    return call ? Origin{call->name(), call->site()} : Origin{};
}

void note_origin(Kind kind, Index index) {
    if (is_on())
        origins()[{kind, index}] = Origin::here();
}

const Origin* origin_of(Kind kind, Index index) {
    const auto found = origins().find({kind, index});
    return found == origins().end() ? nullptr : &found->second;
}

} // namespace tutti::mpi::check
