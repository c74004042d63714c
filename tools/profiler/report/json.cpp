#include "profiler/report/formats.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace tutti::profiler {
namespace {

using Json = nlohmann::json;

constexpr std::array category_names{"point_to_point", "collective", "one_sided", "file", "setup", "computing"};

double seconds(Nanoseconds time) {
    return ratio(time, second);
}

template <typename Items, typename Convert>
Json list_of(const Items& items, Convert convert) {
    Json list = Json::array();
    for (const auto& item : items)
        list.push_back(convert(item));
    return list;
}

Json from_frame(const Frame& frame) {
    return {{"function", frame.function}, {"place", frame.place}};
}

Json from_finding(const Finding& finding) {
    return {{"kind", finding.kind},      {"text", finding.text},
            {"remedy", finding.remedy},  {"ranks", finding.culprits},
            {"call", finding.line.call}, {"site", finding.line.place},
            {"share", finding.share},    {"path", list_of(finding.path, from_frame)}};
}

Json from_efficiency(const Efficiency& factors) {
    return {{"parallel", factors.parallel()},
            {"load_balance", factors.load_balance},
            {"serialisation", factors.serialisation},
            {"transfer", factors.transfer}};
}

Json from_path_node(const PathNode& node) {
    Json json = from_frame(node.frame);
    json["parent"] = node.parent;
    json["seconds"] = seconds(node.time);
    return json;
}

Json from_program(const Program& program) {
    return {{"name", program.name}, {"spawned", program.is_spawned}, {"ranks", program.ranks}};
}

Json from_last_call(const Standstill::Call& call) {
    return {{"call", call.line.call},
            {"site", call.line.place},
            {"start_seconds", seconds(call.begin)},
            {"seconds", seconds(call.length)}};
}

Json from_standstill(const StandstillReport& group) {
    return {{"text", group.text}, {"ranks", group.ranks}, {"last_calls", list_of(group.last_calls, from_last_call)}};
}

Json from_usage(const Usage& usage, Nanoseconds waited) {
    return {{"calls", usage.calls},
            {"bytes", usage.bytes},
            {"seconds", seconds(usage.time)},
            {"longest_seconds", seconds(usage.longest)},
            {"waiting_seconds", seconds(waited)}};
}

Json from_line(const LineReport& site) {
    Json json = from_usage(site.usage, site.delays.waited);
    json["site"] = site.line.place;
    json["callers"] = site.callers;
    json["slowest_rank"] = site.slowest_rank;
    json["slowest_rank_seconds"] = seconds(site.slowest_time);
    return json;
}

Json from_call(const CallReport& call) {
    Json json = from_usage(call.usage, call.waited);
    json["call"] = call.lines.front().line.call;
    json["category"] = category_names[static_cast<int>(call.lines.front().line.category)];
    json["sites"] = list_of(call.lines, from_line);
    return json;
}

Json from_rank(const RankSummary& rank) {
    Json by_category = list_of(rank.in_calls, seconds);
    by_category.push_back(seconds(rank.work));
    return {{"rank", rank.rank},
            {"node", rank.node},
            {"threads", rank.threads},
            {"seconds", seconds(rank.length)},
            {"seconds_by_category", by_category},
            {"seconds_without_cpu", seconds(rank.stolen)}};
}

Json from_traffic(const Traffic& traffic) {
    return {
        {"from", traffic.from}, {"to", traffic.to}, {"messages", traffic.flow.messages}, {"bytes", traffic.flow.bytes}};
}

Json from_sizes(const FlowBySize& sizes) {
    Json list = Json::array();
    for (std::size_t bits = 0; bits < sizes.size(); ++bits)
        if (const Flow& flow = sizes[bits]; flow.messages > 0)
            list.push_back(
                {{"from_bytes", (std::uint64_t{1} << bits) / 2}, {"messages", flow.messages}, {"bytes", flow.bytes}});
    return list;
}

Json from_timeline(const Report& report) {
    Json rows = Json::array();
    for (int first = 0; const std::vector<TimelineCell>& row : report.timeline) {
        const Nanoseconds whole = report.bin_width * std::min(report.ranks_per_row, report.size - first);
        rows.push_back(list_of(row, [&](const TimelineCell& cell) {
            return list_of(cell, [&](Nanoseconds time) { return std::lround(100 * ratio(time, whole)); });
        }));
        first += report.ranks_per_row;
    }
    return {
        {"bin_seconds", seconds(report.bin_width)}, {"ranks_per_row", report.ranks_per_row}, {"rows", std::move(rows)}};
}

} // namespace

std::string as_json(const Report& report) {
    Json json{{"format", format_name}, {"version", format_version}};
    json["command"] = report.run.command;
    json["ranks"] = report.size;
    json["analysers"] = report.analysers;
    json["exit_status"] = report.run.exit_status ? Json(*report.run.exit_status) : Json();
    json["seconds"] = seconds(report.length);
    json["events"] = report.events;
    json["categories"] = category_names;
    json["findings"] = list_of(report.findings, from_finding);
    json["efficiency"] = from_efficiency(report.efficiency);
    json["paths"] = list_of(report.paths, from_path_node);
    json["programs"] = list_of(report.programs, from_program);
    json["notes"] = report.notes;
    json["endings"] = list_of(report.standstills, from_standstill);
    json["calls"] = list_of(report.calls, from_call);
    json["per_rank"] = list_of(report.ranks, from_rank);
    json["matrix"] = {{"ranks_per_cell", report.ranks_per_cell}, {"cells", list_of(report.matrix, from_traffic)}};
    json["heaviest_pairs"] =
        list_of(std::span(report.pairs).first(std::min(report.pairs.size(), RankSummary::most_pairs)), from_traffic);
    json["sizes"] = from_sizes(report.sizes);
    json["timeline"] = from_timeline(report);
    // A file's name need not be UTF-8.
    return json.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

} // namespace tutti::profiler
