#pragma once

#include "mpi/check/origins.hpp"
#include "runtime/hang/report.hpp"

namespace tutti::mpi::check {

/// A line of a report: who made which call where, and what of it.
using Line = runtime::RankGroup;

Line line_of(ProcessName process, std::string call, runtime::Site site, std::string remark);
/// For a call of this process.
Line line_of(const Origin& origin, std::string remark);

/// The text of a report, less the "tutti: " before it.
std::string draw_report(std::string_view mistake, const std::vector<Line>& lines, std::string_view way_out);
/// Ends the job. However many ranks do so, one report is printed.
[[noreturn]] void end_job(std::string_view mistake, const std::vector<Line>& lines, std::string_view way_out);

/// Refuses a one-sided call: by a report if checking is on, and otherwise by ErrorClass::rma_sync.
[[noreturn]] void reject_outside_epoch(const std::string& reason);

} // namespace tutti::mpi::check
