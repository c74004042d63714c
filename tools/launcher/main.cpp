#include "base/text.hpp"
#include "bootstrap/foreign/commission.hpp"
#include "launcher/daemon.hpp"
#include "launcher/foreign_job.hpp"
#include "launcher/keeper.hpp"
#include "launcher/launcher.hpp"
#include "launcher/options.hpp"

#include <cstdio>

namespace tutti::launcher {
namespace {

int serve_singleton(const std::vector<std::string>& arguments) {
    const JobId job = parse_integer<JobId>(arguments[1]).value_or(0);
    const int arena = parse_integer<int>(arguments[2]).value_or(-1);
    const int listener = parse_integer<int>(arguments[3]).value_or(-1);
    if (!os::SharedArena::is_arena(arena, job))
        fail(ErrorClass::arg, "{} is for the library of the same version of Tutti alone", bootstrap::helper_option);
    close_all_but({arena, listener});
    Launcher launcher(fork_as_helper());
    launcher.supervisor().adopt(job, os::Descriptor(arena), os::Descriptor(listener));
    return launcher.run();
}

int run(const std::vector<std::string>& arguments) {
    if (arguments.size() == 4 && arguments[0] == bootstrap::helper_option)
        return serve_singleton(arguments);
    if (arguments.size() == 2 && arguments[0] == bootstrap::foreign::daemon_option)
        return serve_foreign_job(os::Descriptor(parse_integer<int>(arguments[1]).value_or(-1)));
    const Options options = parse_options(arguments);
    if (!options.answer.empty()) {
        std::fputs(options.remarks.c_str(), stderr);
        return std::fputs(options.answer.c_str(), stdout) < 0;
    }
    Launcher launcher(fork_from_keeper(options.has_debugger));
    launcher.output().remark(options.remarks);
    launcher.supervisor().launch(options.plan);
    if (options.timeout.count() > 0)
        launcher.watchdog().limit_time(options.timeout);
    return launcher.run();
}

} // namespace
} // namespace tutti::launcher

int main(int argc, char** argv) try {
    if (argc == 1 && std::string_view(argv[0]).ends_with(tutti::launcher::daemon_name))
        return tutti::launcher::serve_as_daemon();
    return tutti::launcher::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
    tutti::launcher::print_last_words(error.what());
    return 1;
}
