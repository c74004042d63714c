// A rank that does what its arguments say, in order, using the runtime as the MPI layer does. "2:abort" is for rank 2
// alone; "spawn=a,b+c" has the values a and "b+c", where + stands for a space between the children's own steps.
#include "base/text.hpp"
#include "runtime/dynamic/names.hpp"
#include "runtime/dynamic/port.hpp"
#include "runtime/dynamic/spawn.hpp"
#include "runtime/job.hpp"
#include "runtime/modex.hpp"
#include "runtime/process_table.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <functional>

namespace tutti::runtime {
namespace {

using namespace std::chrono_literals;
using Values = std::vector<std::string>;

Job& job() {
    return Job::current();
}

/// The job that was last spawned or met, or else the parent.
JobId partner = 0;
std::unique_ptr<Port> port;

/// A word of the job's memory that its partner can write.
std::atomic<int>& mailbox(JobId owner, memory::Mapping& mapping) {
    mapping = job().node_share(owner)->arena().map_fixed_range(sizeof(int));
    return *reinterpret_cast<std::atomic<int>*>(mapping.data());
}

void wait_until(const std::function<bool()>& condition) {
    while (!condition())
        ::usleep(200);
}

/// Values: the program or "self", the count, the steps, and then pairs of a key and its value.
SpawnItem spawn_item(const Values& values) {
    SpawnItem item{values[0] == "self" ? program_invocation_name : values[0], {}, std::stoi(values[1])};
    for (const std::string_view step : split(values[2], "+"))
        item.arguments.emplace_back(step);
    for (std::size_t index = 3; index + 1 < values.size(); index += 2)
        item.info.emplace_back(values[index], values[index + 1]);
    return item;
}

void spawn(const std::vector<SpawnItem>& items) {
    Spawn spawn(Job::current(), items, "from the parent");
    wait_until([&] { return spawn.test(); });
    const SpawnResult& result = *spawn.test();
    std::string codes;
    for (const ErrorClass error : result.errors)
        codes += error == ErrorClass::success ? '+' : '-';
    fmt::print("spawned {} {} {}\n", result.size, codes, result.reason);
    partner = result.job;
}

os::Deadline timeout_in(const Values& values, std::size_t index) {
    return index < values.size() ? os::Clock::now() + std::stoi(values[index]) * 1ms : os::never;
}

std::string own_world() {
    return Job::current().processes().pack(Job::current().processes().world());
}

void meet(const std::string& packed) {
    const auto others = Job::current().processes().unpack(packed);
    partner = others.at(0).name.job;
    fmt::print("met {}\n", job().node_share(partner)->size());
}

void send_to_partner(const Values& values) {
    memory::Mapping mapping;
    mailbox(partner, mapping) += std::stoi(values[0]);
}

void receive(const Values& values) {
    memory::Mapping mapping;
    std::atomic<int>& word = mailbox(job().self().job, mapping);
    wait_until([&] { return word >= std::stoi(values[0]); });
    word -= std::stoi(values[0]);
}

void spawn_many_times(const Values& values) {
    for (int round = std::stoi(values[0]); round > 0; --round) {
        Spawn spawn(Job::current(),
                    {spawn_item({"self", "1",
                                 "put=k+publish=" + std::to_string(job().self().job + round) + "+receive=1+finish"})},
                    "data");
        partner = spawn.test(os::never)->job;
        send_to_partner({"1"});
        job().detach(partner);
    }
}

void exchange_contacts(const Values&) {
    Modex modex(job().launcher(), job().self());
    modex.publish({"transport", "tcp", 2}, std::to_string(job().self().rank));
    modex.commit();
    const ProcessName next{job().self().job, (job().self().rank + 1) % job().size()};
    wait_until([&] { return modex.fetch(next); });
    fmt::print("{} found {}, other version {}\n", job().self().rank, *modex.find(next, {"transport", "tcp", 2}),
               modex.find(next, {"transport", "tcp", 1}) ? "present" : "absent");
}

void barrier(const Values&) {
    static int round = 0;
    const registry::Key key{{job().self().job, registry::whole_job}, "barrier"};
    job().launcher().execute_one({registry::Action::add, key, registry::Value::of_integer(1)});
    const auto count = registry::Value::of_integer(++round * job().size());
    registry::Watch::start(job().launcher(), {registry::Action::trigger, key, count}).next(os::never);
}

void put(const Values& values) {
    job().launcher().execute_one({registry::Action::put, {job().self(), values[0]}, {registry::Type::text, "a \"b\""}});
}

using Step = void (*)(const Values&);

const std::map<std::string_view, Step> steps{
    {"finish", [](const Values&) { job().announce_finished(); }},
    {"who", [](const Values&) { fmt::print("{}/{} app {}\n", job().self().rank, job().size(), job().app_number()); }},
    {"id", [](const Values&) { fmt::print("{:08x}\n", job().self().job); }},
    {"say", [](const Values& values) { fmt::print("{}\n", values[0]); }},
    {"oversubscribed", [](const Values&) { fmt::print("oversubscribed {}\n", job().is_oversubscribed()); }},
    {"data", [](const Values&) { fmt::print("{}\n", job().parent_data()); }},
    {"exit", [](const Values& values) { ::_exit(std::stoi(values[0])); }},
    {"raise", [](const Values& values) { std::raise(std::stoi(values[0])); }},
    {"abort", [](const Values& values) { job().abort(std::stoi(values[0]), "it gave up"); }},
    {"hang", [](const Values&) { ::pause(); }},
    {"input", [](const Values&) { std::getchar(); }},
    {"shell", [](const Values& values) { fmt::print("shell {}\n", std::system(values[0].c_str())); }},
    {"barrier", barrier},
    {"modex", exchange_contacts},
    {"put", put},
    {"spawn", [](const Values& values) { spawn({spawn_item(values)}); }},
    {"spawn-two",
     [](const Values& values) {
         spawn({spawn_item(values), spawn_item({values[3], "1", values[2]})});
     }},
    {"spawn-loop", spawn_many_times},
    {"send", send_to_partner},
    {"receive", receive},
    {"detach", [](const Values&) { job().detach(partner); }},
    {"await-death", [](const Values&) { wait_until([] { return job().has_died(partner); }); }},
    {"ignore-term", [](const Values&) { std::signal(SIGTERM, SIG_IGN); }},
    {"open", [](const Values&) { fmt::print("{}\n", (port = std::make_unique<Port>(Job::current()))->name()); }},
    {"close", [](const Values&) { port.reset(); }},
    {"accept", [](const Values& all) { meet(*Acceptance(*port, own_world(), timeout_in(all, 0)).test(os::never)); }},
    {"connect",
     [](const Values& all) { meet(*Call(Job::current(), all[0], own_world(), timeout_in(all, 1)).test(os::never)); }},
    {"publish", [](const Values& values) { publish_name(Job::current(), values[0], "port of " + values[0]); }},
    {"unpublish", [](const Values& values) { unpublish_name(Job::current(), values[0]); }},
    {"look-up", [](const Values& values) { fmt::print("{}\n", look_up_name(Job::current(), values[0])); }},
};

void act(std::string_view text) {
    if (const auto rank = parse_integer<int>(text.substr(0, text.find(':')))) {
        if (*rank != job().self().rank)
            return;
        text.remove_prefix(text.find(':') + 1);
    }
    const std::string_view name = text.substr(0, text.find('='));
    const auto values = split(text.substr(std::min(name.size() + 1, text.size())), ",");
    try {
        steps.at(name)({values.begin(), values.end()});
    } catch (const Error& error) {
        fmt::print("error: {}\n", error.what());
    }
    std::fflush(stdout);
}

} // namespace
} // namespace tutti::runtime

int main(int argc, char** argv) try {
    using namespace tutti::runtime;
    job().announce_started();
    partner = job().parent();
    for (int index = 1; index < argc; ++index)
        act(argv[index]);
    return 0;
} catch (const tutti::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
