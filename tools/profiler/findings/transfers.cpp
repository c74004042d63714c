// Ways to move data that cost more than they need to.
#include "profiler/findings/rules.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

/// For each rank that makes them. Fewer are not a habit of the program's.
constexpr Count many = 100;
/// Up to this, the time of a transfer is mostly its latency.
constexpr Count small_transfer = 4 * kib;
constexpr Count small_file_access = 64 * kib;
constexpr Count small_file_piece = mib;

bool communicates(const LineReport& site) {
    return site.line.category < Category::file;
}

/// The calls that have done something.
Count hits_of(const Usage& usage) {
    return usage.calls - usage.misses;
}

/// The mean of its messages, or else of its calls.
Count typical_bytes(const Usage& usage) {
    return (usage.bytes + usage.completed_bytes) / std::max({usage.sends + usage.receives, hits_of(usage), Count{1}});
}

Nanoseconds time_in_bursts(const LineReport& site) {
    const Usage& usage = site.usage;
    // Four to a burst, on average. The two of a ring with only one neighbour are not worth joining.
    const bool has_bursts =
        usage.in_bursts >= many * site.callers && 4 * usage.in_bursts >= 3 * (usage.sends + usage.receives);
    return has_bursts ? usage.burst_time : 0;
}

Nanoseconds time_for_latency(const LineReport& site) {
    const Usage& usage = site.usage;
    const bool is_small = communicates(site) && hits_of(usage) >= many * site.callers &&
                          typical_bytes(usage) <= small_transfer && usage.time <= hits_of(usage) * millisecond;
    return is_small && time_in_bursts(site) == 0 ? usage.time - site.delays.for_work : 0;
}

Usage usage_of(std::span<const LineReport* const> sites) {
    Usage all;
    for (const LineReport* site : sites)
        all.add(site->usage);
    return all;
}

/// As in "28,900 calls of MPI_Allreduce with 8 B, at solver.c:12".
std::string calls_text(std::span<const LineReport* const> sites) {
    const Usage usage = usage_of(sites);
    const Count bytes = typical_bytes(usage);
    return fmt::format("{} calls of {}{}, at {}", count_text(hits_of(usage)), sites.front()->line.call,
                       bytes > 0 ? " with " + bytes_text(bytes) : "", sites.front()->line.place);
}

Nanoseconds all_work(const Report& report) {
    Nanoseconds work = 0;
    for (const RankSummary& row : report.ranks)
        work += row.work;
    return work;
}

/// True if it has found them.
bool find_bursts(const Report& report, Findings& findings) {
    const Cost cost(report, time_in_bursts);
    if (!matters(cost.time, report))
        return false;
    // The remedy begins where they are sent.
    const Cost of_sends(report, [](const LineReport& site) { return site.usage.sends > 0 ? time_in_bursts(site) : 0; });
    const std::vector sites = (of_sends.sites.empty() ? cost : of_sends).sites_of_worst_call();
    const Usage usage = usage_of(sites);
    const double share = ratio(cost.time, report.total_time());
    const Line& line = sites.front()->line;
    findings.push_back(placed(
        {.kind = "small_messages",
         .text = fmt::format(
             "many small messages that could be one: {} messages of {} follow straight on another for the "
             "same peer, at {}, {}; they take {} of the run",
             count_text(usage.in_bursts), bytes_text(typical_bytes(usage)), line.call, line.place, percent_text(share)),
         .remedy = "send each burst as one message, from one array or with a derived datatype",
         .share = share},
        sites));
    return true;
}

} // namespace

void find_small_calls(const Report& report, Findings& findings) {
    const bool has_bursts = find_bursts(report, findings);
    const Cost cost(report, [&](const LineReport& site) {
        return time_for_latency(site) + (has_bursts ? 0 : time_in_bursts(site));
    });
    if (!matters(cost.time, report))
        return;
    const std::vector sites = cost.sites_of_worst_call();
    const Line& line = sites.front()->line;
    const double share = ratio(cost.time, report.total_time());
    std::string calls = calls_text(sites);
    if (const std::vector others = cost.sites_of_worst_call(1); !others.empty())
        calls += ", and " + calls_text(others);
    findings.push_back(
        placed({.kind = "latency",
                .text = fmt::format(
                    "bound by latency: small calls take {} of the run, with only {} of work for each; above all {}",
                    percent_text(share), time_text(all_work(report) / hits_of(cost.usage)), calls),
                .remedy = fmt::format(
                    "there are too many ranks for this much work: use fewer, or a larger problem; or {}",
                    line.category == Category::collective
                        ? "make fewer collectives, by joining reductions or by a solver that needs fewer iterations"
                        : "move more data in each call"),
                .share = share},
               sites));
}

void find_missing_overlap(const Report& report, Findings& findings) {
    const Cost cost(report, [](const LineReport& site) {
        const Usage& usage = site.usage;
        return typical_bytes(usage) > small_transfer
                   ? scaled(site.transfer_time(), std::min(ratio(usage.unoverlapped, usage.time), 1.0))
                   : 0;
    });
    // No more can be hidden than there is work to hide it behind.
    const Nanoseconds hidden = std::min(cost.time, all_work(report));
    if (!matters(hidden, report))
        return;
    const std::vector sites = cost.sites_of_worst_call();
    const Line& line = sites.front()->line;
    const double share = ratio(hidden, report.total_time());
    findings.push_back(placed(
        {.kind = "no_overlap",
         .text =
             fmt::format("nonblocking calls overlap nothing: {}, {}, comes straight after their starts; work between "
                         "the two could hide up to {} of the run",
                         line.call, line.place, percent_text(share)),
         .remedy = "start them sooner, and do the work that needs none of their data before the wait",
         .share = share},
        sites));
}

void find_poor_file_access(const Report& report, Findings& findings) {
    const auto is_scattered = [](const LineReport& site) {
        const Usage& usage = site.usage;
        return site.callers > 1 && usage.file_pieces >= many * site.callers &&
               usage.bytes < usage.file_pieces * small_file_piece;
    };
    const auto is_small = [&](const LineReport& site) {
        const Usage& usage = site.usage;
        return usage.file_accesses >= many * site.callers && usage.bytes < usage.file_accesses * small_file_access;
    };
    for (const bool is_uncoordinated : {true, false}) {
        const Cost cost(report, [&](const LineReport& site) {
            return (is_uncoordinated ? is_scattered(site) : is_small(site) && !is_scattered(site)) ? site.usage.time
                                                                                                   : 0;
        });
        if (!matters(cost.time, report))
            continue;
        const std::vector sites = cost.sites_of_worst_call();
        const Usage usage = usage_of(sites);
        const Line& line = sites.front()->line;
        const Count pieces = is_uncoordinated ? usage.file_pieces : usage.file_accesses;
        const double share = ratio(cost.time, report.total_time());
        findings.push_back(placed(
            {.kind = is_uncoordinated ? "uncoordinated_file_access" : "small_file_access",
             .text = fmt::format("{} {} {} of {} at {}, {}, which take {} of the run",
                                 is_uncoordinated ? "uncoordinated file access: ranks go their own ways to"
                                                  : "small file access: there are",
                                 count_text(pieces), is_uncoordinated ? "scattered pieces" : "accesses",
                                 bytes_text(usage.bytes / pieces), line.call, line.place, percent_text(share)),
             .remedy = is_uncoordinated ? "describe each rank's pieces by MPI_File_set_view, and move them in one "
                                          "collective call, such as MPI_File_write_all"
                                        : "gather the data in memory, and move a MiB or more in each call",
             .share = share},
            sites));
    }
}

} // namespace tutti::profiler
