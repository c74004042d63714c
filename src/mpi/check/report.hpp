#pragma once

#include "base/suppressions.hpp"
#include "mpi/check/origins.hpp"
#include "runtime/hang/report.hpp"

namespace tutti::mpi::check {

/// A line of a report: who made which call where, and what of it.
using Line = runtime::RankGroup;

Line line_of(ProcessName process, std::string call, runtime::Site site, std::string remark);
/// For a call of this process.
Line line_of(const Origin& origin, std::string remark);

/// Throws if the setting is bad.
const std::vector<Suppression>& suppressions();
/// Whether the user has asked not to hear of that, for a call there.
bool is_suppressed(Finding kind, const runtime::Site& site);
bool is_suppressed(Finding kind, const Origin& origin);

/// Ends the job, unless the finding is suppressed for one of its calls, or all are to be reported. However many ranks
/// meet it, one report is printed.
void report(Finding kind, std::string_view mistake, const std::vector<Line>& lines, std::string_view way_out);
/// Prints it and goes on. Unless it is only a leak, the process then exits with 1.
void print_report(Finding kind, std::string_view mistake, const std::vector<Line>& lines, std::string_view way_out);

/// Refuses a one-sided call by ErrorClass::rma_sync, after a report if checking is on.
[[noreturn]] void reject_outside_epoch(const std::string& reason);

} // namespace tutti::mpi::check
