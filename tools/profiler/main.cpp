// `tutti profile` and `tutti compare` run this program, and so do the daemons of a profiled job.
#include "profiler/compare/compare.hpp"
#include "profiler/launch.hpp"
#include "profiler/live.hpp"
#include "profiler/report/formats.hpp"
#include "profiler/report/outputs.hpp"
#include "profiler/trace/archive.hpp"
#include "profiler/tree/branch.hpp"

#include <cstdio>

namespace tutti::profiler {
namespace {

/// The standard output is the program's.
void tell(const std::string& text) {
    std::fputs(text.c_str(), stderr);
}

/// Tries each output whatever becomes of the others. False if any has failed.
bool publish(const Report& report, const Options& options, Trace* trace) {
    tell(as_summary(report));
    bool is_whole = true;
    const auto write = [&](const char* label, const std::string& path, const std::function<void()>& action) {
        try {
            action();
            tell(fmt::format("  {}: {}\n", label, path));
        } catch (const Error& error) {
            tell(fmt::format("tutti: {}\n", error.what()));
            is_whole = false;
        }
    };
    const std::string json = as_json(report);
    write("page", options.page, [&] { write_file(options.page, as_page(Page::profile, json)); });
    if (!options.json.empty())
        write("data", options.json, [&] { write_file(options.json, json); });
    if (trace)
        write("trace", options.trace_folder + "/traces.otf2", [&] { trace->finish(); });
    return is_whole;
}

int profile_job(const Options& options) {
    if (options.own_rank > 0)
        become_rank(options);
    check_outputs(options);
    const os::Descriptor signals = take_signals();
    std::unique_ptr<Trace> trace;
    Root root(options, signals, [&](const std::string& batch) { trace->add(wire::decode<TraceBatch>(batch)); });
    std::optional<LiveServer> live;
    if (options.live_port)
        live.emplace(*options.live_port, [&root] { return as_json(root.report()); });
    if (!options.trace_folder.empty())
        trace = std::make_unique<Trace>(options.trace_folder);
    if (live)
        tell(fmt::format("tutti: profile: live at {}\n", live->address()));

    const Report report = root.run();
    live.reset();
    const int status = report.run.exit_status.value_or(1);
    // The program may not even have started, and mpiexec has said why. An earlier report is worth more than an empty
    // one.
    if (report.size == 0 && status != 0 && status <= 128) {
        if (trace)
            trace->discard();
        return status;
    }
    return publish(report, options, trace.get()) ? status : std::max(status, 1);
}

} // namespace
} // namespace tutti::profiler

int main(int argc, char** argv) try {
    using namespace tutti::profiler;
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (std::string_view(argv[0]) == "compare")
        return compare_profiles(words);
    if (!words.empty() && words[0] == tutti::runtime::profiler_node_option) {
        serve_node(std::span(words).subspan(1));
        return 0;
    }
    const Options options = parse_options(words);
    return options.answer.empty() ? profile_job(options) : std::fputs(options.answer.c_str(), stdout) < 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "tutti: %s\n", error.what());
    return 1;
}
