#include "launcher/hosts/allocation.hpp"

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "launcher/hosts/host_names.hpp"
#include "runtime/job_control_block.hpp"

namespace tutti::launcher {
namespace {

/// Reads a count for each of `hosts` hosts from a list such as "2(x3),1".
std::vector<int> parse_counts(std::string_view name, std::string_view list, std::size_t hosts) {
    std::vector<int> counts;
    bool is_sound = true;
    for (const std::string_view item : split(list, ",")) {
        const std::size_t open = item.ends_with(')') ? item.find("(x") : std::string_view::npos;
        const int count = parse_integer<int>(item.substr(0, open)).value_or(0);
        const std::size_t repeats =
            open == std::string_view::npos
                ? 1
                : parse_integer<std::size_t>(item.substr(open + 2, item.size() - open - 3)).value_or(0);
        is_sound &= count > 0 && count <= runtime::most_ranks && repeats > 0 && repeats <= hosts - counts.size();
        if (is_sound)
            counts.insert(counts.end(), repeats, count);
    }
    if (!is_sound || counts.size() != hosts)
        fail(ErrorClass::arg, "{} is {}, but must give a count for each of {} hosts, as in 2(x3),1", name,
             in_quotes(list), hosts);
    return counts;
}

HostList parse_slurm_hosts(std::string_view list) try { return HostList::parse(list); } catch (const Error& error) {
    fail(error.error_class(), "SLURM_JOB_NODELIST: {}", error.what());
}

HostList read_slurm_allocation(const runtime::Environment& environment, std::string_view list) {
    HostList named = parse_slurm_hosts(list);
    for (const std::string_view name : {"SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE"}) {
        const std::string_view counts = runtime::get_variable(environment, name);
        if (counts.empty())
            continue;
        HostList granted;
        for (std::size_t index = 0; const int slots : parse_counts(name, counts, named.hosts().size()))
            granted.add({.name = named.hosts()[index++].name, .slots = slots});
        return granted;
    }
    return named;
}

} // namespace

std::optional<HostList> read_allocation(const runtime::Environment& environment) {
    if (parse_integer<int>(runtime::get_variable(environment, "SLURM_STEP_NUM_TASKS")).value_or(1) > 1 &&
        runtime::get_variable(environment, "SLURM_PTY_PORT").empty())
        return {};
    for (const std::string_view name : {"SLURM_JOB_NODELIST", "SLURM_NODELIST"})
        if (const std::string_view list = runtime::get_variable(environment, name); !list.empty())
            return read_slurm_allocation(environment, list);
    if (const std::string_view path = runtime::get_variable(environment, "PBS_NODEFILE"); !path.empty())
        return HostList::read_file(std::string(path));
    return {};
}

std::vector<std::string> allocation_agent(const runtime::Environment& environment) {
    if (runtime::get_variable(environment, "SLURM_JOB_ID").empty())
        return {};
    // One task with all that the job has on the node, beside any other step. Its streams carry the daemon's control
    // messages, so srun must neither hold them back nor add to them.
    return {"sh", "-c",
            "unset SLURM_LABELIO SLURM_DISTRIBUTION SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK; "
            "exec srun --nodelist=\"$1\" --nodes=1 --ntasks=1 --ntasks-per-node=1 --whole --overlap --cpu-bind=none "
            "--mpi=none --export=ALL --input=all --output=all --error=all --unbuffered --quiet --job-name=tutti "
            "/bin/sh -c \"$2\"",
            "srun"};
}

} // namespace tutti::launcher
