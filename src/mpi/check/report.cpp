#include "mpi/check/report.hpp"

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "base/text_hash.hpp"
#include "registry/proxy.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>

namespace tutti::mpi::check {
namespace {

using runtime::Job;

std::string draw_report(Finding kind, std::string_view mistake, const std::vector<Line>& lines,
                        std::string_view way_out) {
    return fmt::format("check: {} [{}]{}\n  hint: {}", mistake, name_of(kind), runtime::draw_groups(lines), way_out);
}

/// Of all ranks that find that kind of mistake at these calls.
bool is_first_to_find(Finding kind, const std::vector<Line>& lines) {
    static Immortal<std::set<std::uint64_t>> found_here;
    std::uint64_t hash = 0;
    for (const Line& line : lines)
        hash +=
            mix_text(mix(line.wait_state.site.address, static_cast<std::uint64_t>(kind)), line.wait_state.site.file);
    if (!found_here->insert(hash).second)
        return false;
    Job& job = Job::current();
    const registry::Key key{{job.self().job, registry::whole_job}, fmt::format("tutti.finding.{:016x}", hash)};
    return job.is_alone() || job.launcher()
                                     .execute_one({registry::Action::add, key, registry::Value::of_integer(1)})
                                     .at(0)
                                     .value.integer() == 1;
}

/// glibc lets a handler call exit again, and still runs the other handlers.
void fail_at_exit() {
    static constinit bool is_arranged = false;
    const auto fail = [](int status, void* /*argument*/) {
        if (status == 0)
            std::exit(1); // NOLINT(concurrency-mt-unsafe): the process is already exiting
    };
    if (!std::exchange(is_arranged, true))
        ::on_exit(fail, nullptr);
}

} // namespace

const std::vector<Suppression>& suppressions() {
    static const auto* all = new std::vector(parse_suppressions(settings().check_suppress));
    return *all;
}

Line line_of(ProcessName process, std::string call, runtime::Site site, std::string remark) {
    if (process.job != Job::current().self().job)
        remark += fmt::format(", in job {:08x}", process.job);
    return {{.call = std::move(call), .site = std::move(site), .remark = std::move(remark)}, {process.rank}};
}

Line line_of(const Origin& origin, std::string remark) {
    return line_of(Job::current().self(), origin.call, origin.place(), std::move(remark));
}

bool is_suppressed(Finding kind, const runtime::Site& site) {
    return std::ranges::any_of(suppressions(), [&](const Suppression& each) {
        return each.kind.value_or(kind) == kind &&
               site.file.find(each.library, site.file.rfind('/') + 1) != std::string::npos;
    });
}

bool is_suppressed(Finding kind, const Origin& origin) {
    return !suppressions().empty() && is_suppressed(kind, origin.place());
}

void report(Finding kind, std::string_view mistake, const std::vector<Line>& lines, std::string_view way_out) {
    if (std::ranges::any_of(lines, [&](const Line& line) { return is_suppressed(kind, line.wait_state.site); }))
        return;
    if (settings().check == 1)
        Job::current().abort(1, draw_report(kind, mistake, lines, way_out));
    if (is_first_to_find(kind, lines))
        print_report(kind, mistake, lines, way_out);
}

void print_report(Finding kind, std::string_view mistake, const std::vector<Line>& lines, std::string_view way_out) {
    std::fflush(stdout);
    std::fputs(fmt::format("tutti: {}\n", draw_report(kind, mistake, lines, way_out)).c_str(), stderr);
    if (kind != Finding::leak)
        fail_at_exit();
}

void reject_outside_epoch(const std::string& reason) {
    if (is_on())
        report(Finding::epoch, "a one-sided call lies outside an epoch", {line_of(Origin::here(), reason)},
               "open an epoch to the target first, by MPI_Win_fence, MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all");
    throw Error(ErrorClass::rma_sync, reason);
}

} // namespace tutti::mpi::check
