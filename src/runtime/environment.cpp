#include "runtime/environment.hpp"

#include "base/text.hpp"
#include "os/system.hpp"
#include "runtime/pmi/detect.hpp"
#include "runtime/protocol.hpp"

#include <algorithm>
#include <unordered_map>

namespace tutti::runtime {
namespace {

bool assigns(std::string_view assignment, std::string_view name) {
    return assignment.starts_with(name) && assignment.substr(name.size()).starts_with('=');
}

void set_each(Environment& environment, std::string_view names, int value) {
    for (const std::string_view name : split(names, " "))
        set_variable(environment, fmt::format("{}={}", name, value));
}

/// Under LD_AUDIT, glibc fixes the size of static thread-local storage before it has seen the program's libraries. The
/// audit library restarts a program that needs more than this, which is little enough for the smallest thread stack.
void reserve_static_tls(Environment& environment) {
    constexpr std::string_view tunable = "glibc.rtld.optional_static_tls";
    const std::string_view own = get_variable(environment, "GLIBC_TUNABLES");
    if (own.find(tunable) == std::string_view::npos)
        set_variable(environment, fmt::format("GLIBC_TUNABLES={}=4096{}{}", tunable, own.empty() ? "" : ":", own));
}

/// Under LD_AUDIT, glibc's clean-up for memory checkers frees what malloc never gave, and valgrind would report that.
void spare_valgrind(Environment& environment) {
    const std::string_view own = get_variable(environment, "VALGRIND_OPTS");
    if (own.find("--run-libc-freeres") == std::string_view::npos)
        set_variable(environment, fmt::format("VALGRIND_OPTS=--run-libc-freeres=no {}", own));
}

} // namespace

std::string_view variable_in(std::string_view assignment) {
    return assignment.substr(0, assignment.find('='));
}

std::string_view get_variable(const Environment& environment, std::string_view name) {
    const auto found = std::ranges::find_if(environment, [&](const auto& entry) { return assigns(entry, name); });
    return found == environment.end() ? std::string_view() : std::string_view(*found).substr(name.size() + 1);
}

void set_variable(Environment& environment, std::string assignment) {
    const std::string_view name = variable_in(assignment);
    std::erase_if(environment, [&](const auto& entry) { return assigns(entry, name); });
    environment.push_back(std::move(assignment));
}

void set_variables(Environment& environment, const Environment& assignments) {
    std::unordered_map<std::string_view, const std::string*> last;
    for (const std::string& assignment : assignments)
        last[variable_in(assignment)] = &assignment;
    std::erase_if(environment, [&](const std::string& entry) { return last.contains(variable_in(entry)); });
    for (const std::string& assignment : assignments)
        if (last.at(variable_in(assignment)) == &assignment)
            environment.push_back(assignment);
}

void substitute_libraries(Environment& environment) {
    std::string assignment = "LD_AUDIT=" + os::install_prefix() + os::audit_library;
    if (assignment.find(':') != std::string::npos)
        fail(ErrorClass::other, "Tutti cannot run from {}: the loader takes no ':' in a path", os::install_prefix());
    for (const std::string_view other : split(get_variable(environment, "LD_AUDIT"), ":"))
        if (!other.ends_with(os::audit_library))
            assignment.append(":").append(other);
    set_variable(environment, std::move(assignment));
    reserve_static_tls(environment);
    spare_valgrind(environment);
}

void announce_rank(Environment& environment, ProcessName process, const NodeShare& share) {
    // An outer launcher's invitation was to mpiexec, and not to its ranks.
    for (const char* name : foreign::contact_variables)
        std::erase_if(environment, [name](const std::string& entry) { return variable_in(entry) == name; });
    set_each(environment, "OMPI_COMM_WORLD_SIZE OMPI_UNIVERSE_SIZE PMI_SIZE", share.job_size());
    set_each(environment, "OMPI_COMM_WORLD_RANK PMI_RANK", process.rank);
    set_each(environment, "OMPI_COMM_WORLD_LOCAL_SIZE MPI_LOCALNRANKS", share.size());
    set_each(environment, "OMPI_COMM_WORLD_LOCAL_RANK OMPI_COMM_WORLD_NODE_RANK MPI_LOCALRANKID",
             share.slot_of(process.rank));
    set_each(environment, "OMPI_MCA_orte_app_num", share.row(process.rank).app_number);
    set_variable(environment, assign_rank(process, share));
}

} // namespace tutti::runtime
