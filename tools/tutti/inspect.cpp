#include "tutti/inspect.hpp"

#include "base/text.hpp"
#include "base/wire.hpp"
#include "runtime/hang/report.hpp"
#include "runtime/protocol.hpp"
#include "runtime/stacks/unwinder.hpp"
#include "tutti/json.hpp"

#include <cstdio>

namespace tutti::command {
namespace {

using namespace std::chrono_literals;
using registry::Action;
using registry::Type;
using registry::Verb;

/// Quotes text if it would otherwise break a line's columns or act on the terminal.
std::string as_word(const std::string& text) {
    const bool is_plain = std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter < 0x7f; });
    return is_plain && !text.empty() ? text : to_text(text);
}

std::string job_text(JobId job) {
    return fmt::format("{:08x}", job);
}

ProcessName parse_owner(std::string_view text, int rank_if_absent) {
    const std::size_t colon = text.find(':');
    const JobId job = parse_integer<JobId>(text.substr(0, colon), 16).value_or(0);
    const int rank = colon == std::string_view::npos ? 0 : parse_integer<int>(text.substr(colon + 1)).value_or(-1);
    if (job == 0 || rank < 0)
        fail(ErrorClass::arg, "'{}' is neither JOB nor JOB:RANK; tutti ps lists the jobs", text);
    return {job, colon == std::string_view::npos ? rank_if_absent : rank};
}

std::unique_ptr<registry::Proxy> connect(JobId job) {
    auto launcher = runtime::connect_to_job(job, {});
    if (!launcher)
        fail(ErrorClass::proc_aborted, "you have no job {:08x} on this host; tutti ps lists the jobs", job);
    return launcher;
}

std::string ask(JobId job, Verb verb, std::string body = {}) {
    const auto launcher = connect(job);
    const auto patience = 3s + (verb == Verb::state_query ? 2 * runtime::patience_with_stacks : 0s);
    std::optional<std::string> reply = launcher->ask(verb, std::move(body)).next(os::Clock::now() + patience);
    if (!reply)
        fail(ErrorClass::pending, "the launcher of job {:08x} does not answer; is it stopped?", job);
    return std::move(*reply);
}

registry::Entries find(const registry::Operation& operation) {
    const std::string reply = ask(operation.key.owner.job, Verb::command, wire::encode(registry::Command{operation}));
    return wire::decode<std::vector<registry::Entries>>(reply).at(0);
}

/// One job that is stuck, or ends meanwhile, does not hide the others.
void for_each_job(const std::function<void(JobId)>& visit) {
    for (const JobId job : runtime::list_jobs()) {
        try {
            visit(job);
        } catch (const Error& error) {
            if (error.error_class() != ErrorClass::proc_aborted)
                fmt::print(stderr, "tutti: {}\n", error.what());
        }
    }
}

const char* state_of(const runtime::RankDescription& rank) {
    constexpr std::array phases{"running", "initialized", "finalized"};
    return rank.pid == 0 ? "exited" : phases.at(static_cast<std::size_t>(rank.phase));
}

Json to_json(const runtime::JobDescription& job) {
    Json ranks = Json::array();
    for (const runtime::RankDescription& rank : job.ranks)
        ranks.push_back({{"rank", ranks.size()},
                         {"host", rank.host},
                         {"pid", rank.pid != 0 ? Json(rank.pid) : Json()},
                         {"state", state_of(rank)},
                         {"command", rank.command}});
    return {{"job", job_text(job.job)}, {"parent", job.parent ? Json(job_text(job.parent)) : Json()}, {"ranks", ranks}};
}

const char* name_of(Type type) {
    constexpr std::array names{"none", "integer", "real", "text", "bytes"};
    return names.at(static_cast<std::size_t>(type));
}

Json to_json(const registry::Value& value) {
    if (value.type == Type::integer)
        return value.integer();
    if (value.type == Type::real) // JSON has no infinity.
        return std::isfinite(value.real()) ? Json(value.real()) : Json(std::to_string(value.real()));
    if (value.type != Type::bytes)
        return value.type == Type::text ? Json(value.data) : Json();
    std::string digits;
    for (const char byte : value.data)
        digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return digits;
}

Json to_json(const registry::Entry& entry) {
    const auto [job, rank] = entry.key.owner;
    return {{"job", job_text(job)},
            {"rank", rank >= 0 ? Json(rank) : Json()},
            {"key", entry.key.name},
            {"type", name_of(entry.value.type)},
            {"value", to_json(entry.value)}};
}

std::string to_line(const registry::Entry& entry) {
    const auto [job, rank] = entry.key.owner;
    const std::string owner = rank >= 0 ? fmt::format("{}:{}", job_text(job), rank) : job_text(job);
    const std::string value = entry.value.type == Type::none
                                  ? "deleted"
                                  : fmt::format("{} {}", name_of(entry.value.type), to_text(to_json(entry.value)));
    return fmt::format("{} {} {}", owner, as_word(entry.key.name), value);
}

} // namespace

void list_processes(const Query& query) {
    constexpr std::string_view columns = "{:<8}  {:<8}  {:>5}  {:<12}  {:>7}  {:<11}  {}\n";
    Json jobs = Json::array();
    if (!query.as_json)
        fmt::print(columns, "JOB", "PARENT", "RANK", "HOST", "PID", "STATE", "COMMAND");
    for_each_job([&](JobId id) {
        const auto job = wire::decode<runtime::JobDescription>(ask(id, Verb::describe));
        if (query.as_json)
            return jobs.push_back(to_json(job));
        for (int number = 0; const runtime::RankDescription& rank : job.ranks)
            fmt::print(columns, job_text(id), job.parent ? job_text(job.parent) : "-", number++, rank.host,
                       rank.pid != 0 ? std::to_string(rank.pid) : "-", state_of(rank), as_word(rank.command));
    });
    if (query.as_json)
        fmt::print("{}\n", to_text(jobs));
}

void show_whereabouts(const Query& query) {
    const auto show = [](JobId id) {
        const auto job = wire::decode<runtime::JobDescription>(ask(id, Verb::state_query));
        fmt::print("job {} ({}):{}\n", job_text(id), as_word(job.ranks.at(0).command), draw_hang_report(job));
        if (const std::string tree = draw_stacks(job.stacks); !tree.empty())
            fmt::print("{}\n", tree);
    };
    if (query.owner.empty())
        for_each_job(show);
    else
        show(parse_owner(query.owner, registry::any_rank).job);
}

void get_value(const Query& query) {
    const registry::Entry entry = find({Action::get, {parse_owner(query.owner, registry::whole_job), query.key}}).at(0);
    const Json json = query.as_json ? to_json(entry) : to_json(entry.value);
    fmt::print("{}\n", json.is_string() ? json.get<std::string>() : to_text(json));
}

void dump_values(const Query& query) {
    Json entries = Json::array();
    const auto dump = [&](ProcessName owner) {
        for (const registry::Entry& entry : find({Action::list, {owner, query.key}})) {
            if (query.as_json)
                entries.push_back(to_json(entry));
            else
                fmt::print("{}\n", to_line(entry));
        }
    };
    if (query.owner.empty())
        for_each_job([&](JobId job) { dump({job, registry::any_rank}); });
    else
        dump(parse_owner(query.owner, registry::any_rank));
    if (query.as_json)
        fmt::print("{}\n", to_text(entries));
}

void watch_values(const Query& query) {
    const ProcessName owner = parse_owner(query.owner, registry::any_rank);
    const auto launcher = connect(owner.job);
    auto watch = registry::Watch::start(*launcher, {Action::subscribe, {owner, query.key}});
    try {
        while (const std::optional<registry::Event> event = watch.next(os::never)) {
            fmt::print("{}\n", query.as_json ? to_text(to_json(*event)) : to_line(*event));
            std::fflush(stdout);
        }
    } catch (const Error& error) {
        if (error.error_class() != ErrorClass::proc_aborted)
            throw;
    }
}

} // namespace tutti::command
