#include "base/text.hpp"
#include "launcher/daemon/daemon.hpp"
#include "launcher/daemon/foreign_job.hpp"
#include "launcher/hosts/slingshot.hpp"
#include "launcher/launcher.hpp"
#include "launcher/options/options.hpp"
#include "launcher/supervision/mpir.hpp"
#include "launcher/supervision/reaper.hpp"
#include "runtime/pmi/commission.hpp"

#include <sys/auxv.h>
#include <sys/resource.h>

#include <cstdio>

namespace tutti::launcher {
namespace {

/// The arguments and the environment lie at the top of the stack, and count against its limit.
bool has_enough_stack() {
    constexpr std::uintptr_t needed = 24 * kib;
    const std::uintptr_t used = ::getauxval(AT_EXECFN) - reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    rlimit limit{};
    return ::getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= used + needed;
}

int serve_singleton(const std::vector<std::string>& arguments) {
    const JobId job = parse_integer<JobId>(arguments[1]).value_or(0);
    const int arena = parse_integer<int>(arguments[2]).value_or(-1);
    const int listener = parse_integer<int>(arguments[3]).value_or(-1);
    if (!memory::SharedArena::is_arena(arena, job))
        fail(ErrorClass::arg, "{} is for the library of the same version of Tutti alone", runtime::helper_option);
    close_all_but({arena, listener});
    Launcher launcher(fork_as_helper());
    launcher.supervisor().adopt(job, os::Descriptor(arena), os::Descriptor(listener));
    return launcher.run();
}

int run(const std::vector<std::string>& arguments) {
    if (arguments.size() == 4 && arguments[0] == runtime::helper_option)
        return serve_singleton(arguments);
    if (arguments.size() == 2 && arguments[0] == runtime::foreign::daemon_option)
        return serve_foreign_job(os::Descriptor(parse_integer<int>(arguments[1]).value_or(-1)));
    Options options = parse_options(arguments);
    if (!options.answer.empty()) {
        std::fputs(options.remarks.c_str(), stderr);
        return std::fputs(options.answer.c_str(), stdout) < 0;
    }
    // Before the fork, so that the step is not taken for something that the job has left behind.
    options.remarks += hold_vni(options.plan);
    mpir::prepare();
    Launcher launcher(fork_from_reaper(options.has_debugger));
    if (options.record_file.empty())
        launcher.records().replay(std::move(options.record));
    else
        launcher.records().record_to(options.record_file, static_cast<int>(options.record.events.size()),
                                     options.record.seed);
    launcher.output().remark(options.remarks);
    launcher.supervisor().set_grace_period(options.grace_period);
    launcher.supervisor().launch(options.plan);
    mpir::name_job(launcher.supervisor().job_ids().front());
    if (options.timeout.count() > 0)
        launcher.watchdog().limit_time(options.timeout);
    return launcher.run();
}

} // namespace
} // namespace tutti::launcher

int main(int argc, char** argv) try {
    if (!tutti::launcher::has_enough_stack()) {
        std::fputs("tutti: the launcher has too little stack; raise the limit with ulimit -s\n", stderr);
        return 1;
    }
    if (argc == 1 && std::string_view(argv[0]).ends_with(tutti::launcher::daemon_name))
        return tutti::launcher::serve_as_daemon();
    return tutti::launcher::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
    tutti::launcher::print_last_words(error.what());
    return 1;
}
