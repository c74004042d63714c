#include "mpi/check/report.hpp"

namespace tutti::mpi::check {

using runtime::Job;

Line line_of(ProcessName process, std::string call, runtime::Site site, std::string remark) {
    if (process.job != Job::current().self().job)
        remark += fmt::format(", in job {:08x}", process.job);
    return {{.call = std::move(call), .site = std::move(site), .remark = std::move(remark)}, {process.rank}};
}

Line line_of(const Origin& origin, std::string remark) {
    return line_of(Job::current().self(), origin.call, runtime::Site::of_call(origin.site), std::move(remark));
}

std::string draw_report(std::string_view mistake, const std::vector<Line>& lines, std::string_view way_out) {
    return fmt::format("check: {}{}\n  hint: {}", mistake, runtime::draw_groups(lines), way_out);
}

void end_job(std::string_view mistake, const std::vector<Line>& lines, std::string_view way_out) {
    Job::current().abort(1, draw_report(mistake, lines, way_out));
}

void reject_outside_epoch(const std::string& reason) {
    if (!is_on())
        throw Error(ErrorClass::rma_sync, reason);
    end_job("a one-sided call lies outside an epoch", {line_of(Origin::here(), reason)},
            "open an epoch to the target first, by MPI_Win_fence, MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all");
}

} // namespace tutti::mpi::check
