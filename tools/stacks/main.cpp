// The unwinder; runtime/stacks/unwinder.hpp says how it is run.
#include "base/text.hpp"
#include "os/net/local_socket.hpp"
#include "os/system.hpp"
#include "registry/proxy.hpp"
#include "runtime/stacks/unwinder.hpp"
#include "stacks/program_frames.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace tutti::stacks {
namespace {

using runtime::Stacks;

std::vector<std::string> name_sites(const std::vector<Site>& sites, Symbols& symbols) {
    std::vector<std::string> names;
    for (const Site& site : sites) {
        const Frame& frame = symbols.frames_at(site, site.file).back();
        if (!frame.place.empty() || site.file.empty())
            names.push_back(frame.place);
        else if (frame.function.empty())
            names.push_back(site.offset_text());
        else
            names.push_back(fmt::format("{} ({})", frame.function, site.offset_text()));
    }
    return names;
}

std::vector<std::vector<Frame>> name_paths(const std::vector<runtime::CallPath>& paths, Symbols& symbols) {
    std::vector<std::vector<Frame>> names;
    for (const runtime::CallPath& path : paths) {
        RawStack stack{.python = path.python, .is_cut = path.is_cut};
        for (const Site& site : path.native)
            stack.native.push_back({site});
        names.push_back(program_frames(stack, nullptr, symbols));
    }
    return names;
}

std::vector<Frame> no_stack(const Error& reason) {
    return {{fmt::format("(no stack: {})", reason.what())}};
}

Stacks stacks_of(const runtime::Tracee& tracee, Symbols& symbols) {
    Process process(tracee.pid);
    Stacks stacks;
    for (const pid_t thread : process.threads()) {
        const bool is_main = thread == tracee.pid;
        try {
            const RawStack stack = process.unwind(thread);
            if (!is_main && is_library_worker(stack, process))
                continue;
            std::vector<Frame> frames = program_frames(stack, &process, symbols);
            if (!is_main)
                frames.insert(frames.begin(), {"(another thread)"});
            stacks.push_back({std::move(frames), {tracee.process.rank}});
        } catch (const Error& reason) {
            if (is_main)
                stacks.push_back({no_stack(reason), {tracee.process.rank}});
        }
    }
    return stacks;
}

std::vector<runtime::JobStacks> take_stacks(const std::vector<runtime::Tracee>& tracees, Symbols& symbols) {
    std::vector<runtime::JobStacks> jobs;
    for (const runtime::Tracee& tracee : tracees) {
        if (jobs.empty() || jobs.back().job != tracee.process.job)
            jobs.push_back({tracee.process.job});
        merge(jobs.back().stacks, stacks_of(tracee, symbols));
    }
    return jobs;
}

std::vector<Frame> frames_of_failure(pid_t thread, int signal, Symbols& symbols) try {
    Process process(::getppid());
    RawStack stack = process.unwind(thread);
    if (signal != 0)
        drop_signal_handler(stack);
    return program_frames(stack, &process, symbols);
} catch (const Error& reason) {
    return no_stack(reason);
}

void report_failure(const std::vector<std::string>& words, Symbols& symbols) {
    const ProcessName rank{parse_integer<JobId>(words[1]).value(), parse_integer<int>(words[2]).value()};
    const std::string& socket = words[3];
    const int signal = parse_integer<int>(words[5]).value();
    const Stacks stacks{{frames_of_failure(parse_integer<pid_t>(words[4]).value(), signal, symbols), {rank.rank}}};
    if (!socket.empty()) {
        registry::Proxy(os::connect_locally(socket), rank).ask(registry::Verb::stacks, wire::encode(stacks)).wait();
        return;
    }
    const std::string cause = signal == 0 ? ""
                                          : fmt::format("tutti: rank {} on {} got {}\n", rank.rank, os::host_name(),
                                                        os::describe_signal(signal));
    std::fputs(fmt::format("{}tutti: {}\n", cause, runtime::draw_stacks(stacks)).c_str(), stderr);
}

Symbols limit_time(std::chrono::seconds patience) {
    sigset_t none{};
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGALRM, SIG_DFL);
    ::alarm(static_cast<unsigned>(2 * patience.count()));
    return Symbols(os::Clock::now() + patience);
}

std::string answer(std::string_view task, std::string_view input, Symbols& symbols) {
    if (task == "sites")
        return wire::encode(name_sites(wire::decode<std::vector<Site>>(input), symbols));
    if (task == "paths")
        return wire::encode(name_paths(wire::decode<std::vector<runtime::CallPath>>(input), symbols));
    return wire::encode(take_stacks(wire::decode<std::vector<runtime::Tracee>>(input), symbols));
}

int run(const std::vector<std::string>& words) {
    if (words.size() == 6 && words[0] == "failure") {
        Symbols symbols = limit_time(runtime::patience_with_stacks);
        report_failure(words, symbols);
        return 0;
    }
    if (words.size() != 2 || (words[0] != "sites" && words[0] != "paths" && words[0] != "stacks")) {
        std::fputs("tutti: this program is for Tutti's own use; `tutti where` shows a job's stacks\n", stderr);
        return 2;
    }
    Symbols symbols = limit_time(std::chrono::seconds(parse_integer<int>(words[1]).value()));
    const std::string output = answer(words[0], os::read_file("/proc/self/fd/0"), symbols);
    return os::write_all(os::Descriptor(STDOUT_FILENO), output) ? 0 : 1;
}

} // namespace
} // namespace tutti::stacks

// A report does without what is missing here, so a failure needs no words of its own.
int main(int argc, char** argv) try {
    return tutti::stacks::run({argv + 1, argv + argc});
} catch (const std::exception&) {
    return 1;
}
