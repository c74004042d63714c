#include "tutti/races/trial.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "runtime/environment.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tutti::command {
namespace {

/// The ranks' lines mix differently in each run, so each rank's are kept apart. Each starts with "[RANK] ".
std::map<LinePlace, std::string> lines_by_rank(std::string_view text) {
    std::map<LinePlace, std::string> lines;
    std::map<int, int> counts;
    for (const std::string_view line : split(text, "\n")) {
        const std::size_t end = line.find("] ");
        const int rank = end == npos ? -1 : parse_integer<int>(line.substr(1, end - 1)).value_or(-1);
        lines[{rank, counts[rank]++}] = rank < 0 ? line : line.substr(end + 2);
    }
    return lines;
}

/// Every run must read the same, which only a file allows.
os::Descriptor open_input() {
    return os::Descriptor::checked(::lseek(STDIN_FILENO, 0, SEEK_SET) == 0 ? ::dup(STDIN_FILENO)
                                                                           : ::open("/dev/null", O_RDONLY | O_CLOEXEC),
                                   "open the input");
}

void carry_out(Trial& trial, std::vector<std::string> options, std::span<const std::string> command) {
    const os::Descriptor input = open_input();
    const os::Descriptor output = os::make_memory_file();
    const os::Descriptor errors = os::make_memory_file();
    os::ProcessPlan plan{.executable = os::install_prefix() + "/bin/mpiexec",
                         .arguments = std::move(options),
                         .environment = os::current_environment(),
                         .streams = {input.get(), output.get(), errors.get()},
                         .dies_with_parent = true};
    runtime::set_variable(plan.environment, "TUTTI_SHUFFLE=-1");
    plan.arguments.insert(plan.arguments.begin(), {plan.executable, "--prepend-rank"});
    plan.arguments.insert(plan.arguments.end(), command.begin(), command.end());
    const os::Deadline start = os::Clock::now();
    int status = 0;
    ::waitpid(os::start_process(plan), &status, 0);
    trial.time = os::Clock::now() - start;
    trial.status = os::exit_code_of(status);
    trial.output = lines_by_rank(os::read_file(path_of(output)));
    trial.errors = os::read_file(path_of(errors));
}

} // namespace

Trial Trial::record(std::span<const std::string> command, int seed) {
    Trial trial{.seed = seed, .record_file = os::make_memory_file()};
    std::vector<std::string> options{"--record", trial.record_path()};
    if (seed >= 0)
        options.insert(options.end(), {"--shuffle", std::to_string(seed)});
    carry_out(trial, std::move(options), command);
    return trial;
}

Trial Trial::replay(std::span<const std::string> command) const {
    Trial again;
    carry_out(again, {"--replay", record_path()}, command);
    return again;
}

std::string Trial::record_path() const {
    return path_of(record_file);
}

std::set<LinePlace> Trial::differences_from(const Trial& other) const {
    std::set<LinePlace> places;
    for (const auto& [one, two] : {std::pair(this, &other), std::pair(&other, this)})
        for (const auto& [place, line] : one->output)
            if (const auto twin = two->output.find(place); twin == two->output.end() || twin->second != line)
                places.insert(place);
    return places;
}

} // namespace tutti::command
