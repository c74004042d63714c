#include "launcher/options/option_table.hpp"

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "launcher/options/directives.hpp"
#include "launcher/options/foreign_settings.hpp"
#include "launcher/options/intel_pinning.hpp"
#include "launcher/options/option_values.hpp"
#include "launcher/options/refused_options.hpp"
#include "launcher/options/request.hpp"
#include "runtime/world.hpp"

#include <algorithm>

namespace tutti::launcher {
namespace {

using enum Option::Scope;

void ignore(const Use&) {}

std::string help_text() {
    constexpr std::size_t column = 30;
    std::string text = "Usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...\n"
                       "Runs programs as one MPI job. Options take one dash or two, and a value may follow '='.\n"
                       "Those marked * hold for one program.\n";
    for (const OptionGroup& group : option_groups()) {
        text += fmt::format("\n{}:\n", group.title);
        for (const Option& option : group.options) {
            std::string forms;
            for (const std::string_view name : split(option.names, " "))
                forms += fmt::format("{}{}{}", forms.empty() ? "" : ", ", name.size() > 2 ? "--" : "-", name);
            if (!option.values.empty())
                forms.append(" ").append(option.values);
            if (forms.size() > column)
                forms.append("\n").append(column + 2, ' ');
            text += fmt::format("{} {:<{}} {}\n", option.scope == program ? '*' : ' ', forms, column, option.help);
        }
    }
    return text;
}

constexpr std::array programs{
    Option{"n np c", "N", program, "Run N copies (default: one in each slot, or on each core if built for Open MPI).",
           [](const Use& use) { use.own.program.count = positive_value(use); }},
    Option{"wdir wd", "FOLDER", program, "Run the program in FOLDER.",
           [](const Use& use) { use.own.program.directory = use.value(); }},
    Option{"gwdir", "FOLDER", job, "Run the programs that have no --wdir in FOLDER.",
           [](const Use& use) { use.job.directory = use.value(); }},
    Option{"arch", "KIND", program, "Refuse a host on which `uname -m` does not say KIND.",
           [](const Use& use) { use.own.program.architecture = use.value(); }},
    Option{"path", "FOLDERS", program, "Look for the program in FOLDERS before PATH.",
           [](const Use& use) { use.own.program.search_path = use.value(); }},
    Option{"app configfile", "FILE", program, "Read programs and their options from FILE, a line each.",
           [](const Use& use) { use.own.application_file = use.value(); }},
    Option{"initial-errhandler", "NAME", program,
           "Start with mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return.",
           [](const Use& use) { use.own.program.environment.push_back("TUTTI_INITIAL_ERRHANDLER=" + use.value()); }},
    Option{"partition-worlds", "", job, "Give each program an MPI_COMM_WORLD of its own.",
           [](const Use& use) { use.job.assign("TUTTI_PARTITION_WORLDS=1"); }},
    Option{"analyser", "", program, "Send this program the events of the others. Each has its own world.",
           [](const Use& use) {
               use.own.program.environment.push_back(fmt::format("{}=1", runtime::analyser_variable));
               use.job.assign("TUTTI_PARTITION_WORLDS=1");
           }},
    Option{"with-ft", "ulfm|none", job, "With ulfm, go on when a rank is lost.", set_fault_tolerance},
    Option{"keep-going continuous enable-recovery disable-auto-cleanup dac", "", job,
           "Go on when a rank that never called MPI_Init exits with an error.",
           [](const Use& use) { use.job.ranks.keeps_going = true; }},
    Option{"enable-auto-cleanup", "", job, "End the job then, which is the default.",
           [](const Use& use) { use.job.ranks.keeps_going = false; }},
    Option{"grace-period", "SECONDS", job, "After SIGTERM or Ctrl-C, give ranks that long to end (default: 10).",
           set_grace_period},
};

constexpr std::array hosts{
    Option{"H host", "HOSTS", program, "Run on HOSTS, as in a,b:4. With a host file, choose among its hosts.",
           choose_hosts},
    Option{"hosts hosts-group hostlist", "HOSTS", job, "Run on HOSTS.", list_hosts},
    Option{"f hostfile machinefile machine machines machinelist", "FILE", program,
           "Read hosts from FILE. The first file serves programs with none.", read_hosts},
    Option{"default-hostfile", "FILE", job, "Read hosts from FILE if no others are given.",
           [](const Use& use) { use.job.default_host_file = use.value(); }},
    Option{"N ppn npernode perhost grr", "N", job, "Give each host N slots.", set_ranks_per_host},
    Option{"pernode", "", job, "Give each host one slot.", [](const Use& use) { use.job.mapping.ranks_per_host = 1; }},
    Option{"nooversubscribe", "", job, "Refuse to run more ranks than there are slots.",
           [](const Use& use) { use.job.mapping.may_oversubscribe = false; }},
    Option{"oversubscribe", "", job, "Wrap round when the slots are full, which is the default.",
           [](const Use& use) { use.job.mapping.may_oversubscribe = true; }},
    Option{"launch-agent launcher-exec bootstrap-exec", "COMMAND", job, "Reach other hosts by COMMAND, not by ssh.",
           set_agent},
    Option{"bootstrap-exec-args", "WORDS", job, "Give WORDS to that command, or to ssh.", set_agent_arguments},
    Option{"launcher bootstrap", "ssh|rsh|slurm|fork", job, "With ssh or rsh, reach other hosts by that.",
           set_launcher},
    Option{"iface", "NAME", job, "Use that network interface, as TUTTI_INTERFACES does.",
           [](const Use& use) { use.job.assign("TUTTI_INTERFACES=" + use.value()); }},
};

constexpr std::array placement{
    Option{"map-by mapby", "POLICY", job,
           "Deal ranks out by slot, node, seq, PART or ppr:N:PART; add :PE=N for N cores each.", set_map_by},
    Option{"rank-by rankby", "slot|core|node", job, "Number ranks by host and part, or across the hosts.", set_rank_by},
    Option{"bind-to bindto cpu-bind", "PART", job,
           "Bind to none, hwthread, core, l1cache to l3cache, numa or socket; add :N for N.", set_bind_to},
    Option{"binding", "POLICY", job, "The same, or Intel MPI's list, as in pin=1;domain=omp.", set_binding},
    Option{"cpu-set cpu-list", "CORES", job, "Keep to those cores, as in 0,4-7.", set_cpu_set},
    Option{"rankfile rf", "FILE", job, "Give each rank the host and cores that FILE names.",
           [](const Use& use) { use.job.rank_file = use.value(); }},
    Option{"ppr", "N:PART", job, "The same as --map-by ppr:N:PART.",
           [](const Use& use) { apply_as(use, set_map_by, "ppr:" + use.value()); }},
    Option{"use-hwthread-cpus", "", job, "Count hardware threads as cores.",
           [](const Use& use) { use.job.ranks.binding.unit = Level::hwthread; }},
    Option{"gpu-bind", "closest|none", job, "With closest, each rank sees only its nearest GPU.", set_gpu_bind},
    Option{"report-bindings prot", "", job, "Print each rank's CPUs and GPU.",
           [](const Use& use) { use.job.ranks.binding.is_reported = true; }},
    Option{"npersocket", "N", job, "The same as --map-by ppr:N:socket.",
           [](const Use& use) { apply_as(use, set_map_by, fmt::format("ppr:{}:socket", positive_value(use))); }},
    Option{"cpus-per-proc cpus-per-rank", "N", job, "The same as --map-by :PE=N.",
           [](const Use& use) { use.job.ranks.binding.width = positive_value(use); }},
    Option{"bynode byslot bycore", "", job, "The same as --map-by node, slot or core.",
           [](const Use& use) { apply_as(use, set_map_by, std::string(use.name.substr(use.name.find("by") + 2))); }},
    Option{"rr", "", job, "The same as --map-by node.", [](const Use& use) { apply_as(use, set_map_by, "node"); }},
    Option{"bind-to-core bind-to-socket", "", job, "The same as --bind-to core or socket.",
           [](const Use& use) { apply_as(use, set_bind_to, std::string(use.name.substr(use.name.rfind('-') + 1))); }},
};

constexpr std::array variables{
    Option{"x set-env", "NAME[=VALUE]", program, "Set a variable. A TUTTI_ setting holds for every program.",
           export_variable},
    Option{"env", "NAME VALUE", program, "Set a variable.", set_for_program},
    Option{"genv", "NAME VALUE", job, "Set a variable for every program.", set_for_all},
    Option{"envlist", "NAMES", program, "Pass on only these variables, and the settings.", inherit_for_program},
    Option{"envnone", "", program, "Pass on only the settings.", inherit_for_program},
    Option{"envall", "", program, "Pass on every variable, which is the default.",
           [](const Use& use) { use.own.inherits_all = true; }},
    Option{"envexcl", "NAMES", program, "Do not pass these on. A name may end in *.", exclude_for_program},
    Option{"genvexcl unset-env", "NAMES", job, "As --envexcl, for every program.", exclude_for_all},
    Option{"genvlist", "NAMES", job, "As --envlist, for every program.", inherit_for_all},
    Option{"genvnone", "", job, "As --envnone, for every program.", inherit_for_all},
    Option{"genvall", "", job, "As --envall, for every program.", [](const Use& use) { use.job.inherited.reset(); }},
    Option{"ilp64", "", job, "Preload Intel MPI's library for 8-byte Fortran integers.",
           [](const Use& use) { use.job.preloads_ilp64 = true; }},
    Option{"mca gmca", "NAME VALUE", job, "Honour a parameter of Open MPI's, if it means something here.",
           set_mca_parameter},
};

constexpr std::array streams{
    Option{"stdin", "RANK", job, "Give standard input to RANK, or to none (default: 0).", set_input_rank},
    Option{"tag-output", "", job, "Start each line with [1,RANK]<STREAM>:.",
           [](const Use& use) { use.job.ranks.output.prefix = "[1,%r]<%s>:"; }},
    Option{"l prepend-rank", "", job, "Start each line with [RANK].",
           [](const Use& use) { use.job.ranks.output.prefix = "[%r] "; }},
    Option{"prepend-pattern", "PATTERN", job, "Start each line with PATTERN, where %r is the rank and %h its host.",
           [](const Use& use) { use.job.ranks.output.prefix = use.value(); }},
    Option{"timestamp-output prepend-timestamp", "", job, "Start each line with the time.",
           [](const Use& use) { use.job.tags_time = true; }},
    Option{"merge-stderr-to-stdout", "", job, "Send the ranks' errors where their output goes.",
           [](const Use& use) { use.job.ranks.output.merges_errors = true; }},
    Option{"output", "DIRECTIVES", job, "Any of tag, timestamp, merge, dir=FOLDER, file=NAME, :nocopy and :raw.",
           set_output},
    Option{"stream-buffering", "0|1|2", job, "Pass output on in pieces (0), in lines (1), or in blocks (2).",
           set_buffering},
    Option{"output-filename output-directory", "FOLDER", job, "Copy output to FOLDER/1/rank.RANK/stdout and stderr.",
           set_output_folder},
    Option{"outfile-pattern outfile", "PATTERN", job, "Send output to the files that PATTERN names.",
           [](const Use& use) { use.job.ranks.output.output_file = use.value(); }},
    Option{"errfile-pattern errfile", "PATTERN", job, "Send errors to the files that PATTERN names.",
           [](const Use& use) { use.job.ranks.output.error_file = use.value(); }},
};

constexpr std::array faults{
    Option{"dry-run do-not-launch", "", job, "Print each rank, its host and its command, and start nothing.",
           [](const Use& use) { use.job.is_dry_run = true; }},
    Option{"display-map display-devel-map display-diffable-map output-proctable print-rank-map", "", job,
           "Print the same to standard error, and run the job.", [](const Use& use) { use.job.shows_map = true; }},
    Option{"display-allocation display-devel-allocation", "", job, "Print the hosts that have ranks, and their slots.",
           [](const Use& use) { use.job.shows_allocation = true; }},
    Option{"display", "DIRECTIVES", job, "Print any of allocation, bindings and map.", set_display},
    Option{"runtime-options rtos", "DIRECTIVES", job, "Open MPI's list, as in timeout=60,donotlaunch.",
           set_runtime_options},
    Option{"timeout maxtime", "SECONDS", job, "End the job after that long, and show where its ranks stood.",
           set_timeout},
    Option{"get-stack-traces report-state-on-timeout", "", job, "Show stacks at a timeout, which is the default.",
           ignore},
    Option{"check check-mpi check_mpi", "", job, "Look for the mistakes that are costly to find.",
           [](const Use& use) { use.job.assign("TUTTI_CHECK=1"); }},
    Option{"check-all", "", job, "The same, but go on after each.",
           [](const Use& use) { use.job.assign("TUTTI_CHECK=2"); }},
    Option{"check-suppress", "KIND[:LIBRARY],...", job, "Leave out those findings of the checks.", add_suppressions},
    Option{"record", "FILE", job, "Note in FILE each choice that MPI leaves open.", set_record},
    Option{"replay", "FILE", job, "Make the choices in FILE again.", set_record},
    Option{"shuffle", "SEED", job, "Vary those choices, buffering, and whether collectives wait.", set_shuffle},
    Option{"gdb", "RANK", job, "Run RANK under gdb, which gets the terminal.", add_debugger},
    Option{"valgrind", "RANK", job, "Run RANK under valgrind.", add_valgrind},
    Option{"wrap", "RANK COMMAND", job, "Run RANK under COMMAND, such as 'strace -o log'.", add_tool},
};

constexpr std::array others{
    Option{"q quiet", "", job, "Print no warnings.", [](const Use& use) { use.job.is_quiet = true; }},
    Option{"allow-run-as-root v verbose noprefix enable-x disable-x", "", job, "Accepted and ignored.", ignore},
    Option{"d debug-devel debug-daemons debug-daemons-file leave-session-attached", "", job, "The same.", ignore},
    Option{"disable-recovery do-not-resolve enable-instant-on-support fwd-mpirun-port", "", job, "The same.", ignore},
    Option{"novm show-progress use-regexp hetero-nodes no-app-prefix hybrid-hosts", "", job, "The same.", ignore},
    Option{"disable-hostname-propagation pmi-port silent-abort", "", job, "The same.", ignore},
    Option{"enable-hostname-propagation exitinfo noconf ordered-output pmi-aggregate", "", job, "The same.", ignore},
    Option{"pmi-noaggregate uniform-nodes no-aggregate-help fwd-environment", "", job, "The same.", ignore},
    Option{"prefix pmix-prefix app-pmix-prefix rmk demux tmpdir", "VALUE", job, "The same.", ignore},
    Option{"personality topolib localhost gpu-support pmi-connect branch-count", "VALUE", job, "The same.", ignore},
    Option{"prtemca gprtemca pmixmca gpmixmca omca gomca", "NAME VALUE", job, "The same as --mca.", set_mca_parameter},
    Option{"V version info", "", job, "Print the version.",
           [](const Use& use) { use.job.answer = "mpiexec (Tutti) " TUTTI_VERSION "\n"; }},
    Option{"h help", "", job, "Print this help.", [](const Use& use) { use.job.answer = help_text(); }},
};

constexpr std::array groups{
    OptionGroup{"Programs", programs},
    OptionGroup{"Hosts", hosts},
    OptionGroup{"Placement", placement},
    OptionGroup{"Variables", variables},
    OptionGroup{"Input and output", streams},
    OptionGroup{"Finding faults", faults},
    OptionGroup{"Others", others},
};

} // namespace

std::span<const OptionGroup> option_groups() {
    return groups;
}

const Option& option_named(std::string_view name) {
    const std::string_view dashes = name.substr(0, name.starts_with("--") ? 2 : 1);
    const std::string_view typed = name.substr(dashes.size());
    static const auto by_name = [] {
        std::map<std::string_view, const Option*> options;
        for (const OptionGroup& group : groups)
            for (const Option& option : group.options)
                for (const std::string_view known : split(option.names, " "))
                    options.emplace(known, &option);
        return options;
    }();
    if (const auto found = by_name.find(typed); found != by_name.end())
        return *found->second;
    if (const std::string_view advice = advice_for(typed); !advice.empty())
        fail(ErrorClass::arg, "{} is not supported; {}", name, advice);
    std::vector<std::string_view> names;
    for (const OptionGroup& group : groups)
        for (const Option& option : group.options)
            std::ranges::copy(split(option.names, " "), std::back_inserter(names));
    if (const std::string_view meant = nearest_name(typed, names); !meant.empty())
        fail(ErrorClass::arg, "unknown option {}; did you mean {}{}?", in_quotes(name), dashes, meant);
    fail(ErrorClass::arg, "unknown option {}; mpiexec --help lists them", in_quotes(name));
}

} // namespace tutti::launcher
