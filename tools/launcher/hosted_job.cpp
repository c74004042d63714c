#include "launcher/hosted_job.hpp"

#include "launcher/environment.hpp"
#include "launcher/program.hpp"
#include "launcher/worlds.hpp"
#include "os/local_socket.hpp"
#include "os/system.hpp"
#include "transport/shm/segment.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace tutti::launcher {
namespace {

using bootstrap::Phase;

/// Draws ids until one is free on this node, and takes it.
os::Descriptor listen_under_new_id(JobId& id) {
    for (;;)
        if (os::Descriptor listener = os::listen_locally(bootstrap::job_socket_name(id = bootstrap::draw_job_id())))
            return listener;
}

int size_of(const bootstrap::JobPlan& plan) {
    Count size = 0;
    for (const bootstrap::Program& program : plan.programs) {
        if (program.count < 0)
            fail(ErrorClass::arg, "cannot start {} copies of '{}'", program.count, program.command);
        size += program.count;
    }
    if (size < 1 || size > bootstrap::most_ranks)
        fail(ErrorClass::spawn, "a job has from 1 to {} ranks, not {}", bootstrap::most_ranks, size);
    return static_cast<int>(size);
}

os::SharedArena make_arena(JobId id, const bootstrap::JobPlan& plan, JobId parent) {
    os::SharedArena arena = os::SharedArena::create(id);
    const auto board = bootstrap::Board::create(arena, bootstrap::Layout::on_one_node(size_of(plan)), 0);
    board->launcher_pid = ::getpid();
    board->parent = parent;
    board->survives_losses = get_variable(plan.environment, "TUTTI_FT") == "ulfm";
    if (!plan.data.empty()) {
        board->data_size = std::ssize(plan.data);
        board->data_offset = arena.allocate(board->data_size);
        plan.data.copy(reinterpret_cast<char*>(arena.map(board->data_offset, board->data_size).data()),
                       plan.data.size());
    }
    return arena;
}

} // namespace

HostedJob::HostedJob(const bootstrap::JobPlan& plan, JobId parent)
    : listener_(listen_under_new_id(id_)), share_(make_arena(id_, plan, parent)), starter_(plan) {
    for (int rank = 0; const bootstrap::Program& program : plan.programs) {
        for (int copy = 0; copy < program.count; ++copy)
            share_.row(rank++).app_number = static_cast<int>(apps_.size());
        apps_.push_back(prepare_program(plan, program));
    }
    if (parent == 0)
        partition_worlds(id_, plan, apps_);
}

HostedJob::HostedJob(JobId id, os::Descriptor arena, os::Descriptor listener)
    : id_(id), listener_(std::move(listener)), share_(os::SharedArena(std::move(arena))) {
    const pid_t process = share_.row(0).pid;
    ranks_by_pid_[process] = 0;
    const std::string arguments = os::read_file(fmt::format("/proc/{}/cmdline", process));
    apps_.push_back({.arguments = {arguments.substr(0, arguments.find('\0'))}});
}

void HostedJob::start(Output& output, std::uint64_t open_file_limit) {
    const auto no_input = os::Descriptor::checked(::open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null");
    std::vector<const os::ProcessPlan*> plans;
    for (int rank = 0; rank < size(); ++rank)
        plans.push_back(&apps_.at(static_cast<std::size_t>(share_.row(rank).app_number)));
    starter_.place(plans);
    for (int slot = 0; slot < std::ssize(plans); ++slot) {
        const int rank = slot;
        os::ProcessPlan plan = *plans[slot];
        plan.streams[STDIN_FILENO] = rank == starter_.input_rank() ? STDIN_FILENO : no_input.get();
        plan.inherited = {arena().get()};
        plan.open_file_limit = open_file_limit;
        announce_rank(plan.environment, {id_, rank}, share_);
        renumber_in_world(plan.environment, {id_, rank});
        ranks_by_pid_[starter_.start(std::move(plan), rank, slot, output)] = rank;
    }
}

void HostedJob::for_each_running(const std::function<void(int rank)>& visit) const {
    for (const auto& [process, rank] : ranks_by_pid_)
        visit(rank);
}

std::optional<int> HostedJob::take_exit(pid_t process) {
    const auto node = ranks_by_pid_.extract(process);
    return node ? std::optional(node.mapped()) : std::nullopt;
}

void HostedJob::send_signal(int signal) const {
    for (const auto& [process, rank] : ranks_by_pid_)
        ::kill(process, signal);
}

void HostedJob::wake_ranks() {
    const transport::shm::Segment stations(share_.arena(), share_.size());
    for (int slot = 0; slot < share_.size(); ++slot) {
        stations.address_of(slot).doorbell->wake();
        stations.address_of(slot).doorbell->summon();
    }
}

bool HostedJob::has_lost(int rank) const {
    return std::ranges::count(board().lost_ranks(), rank) > 0;
}

bool HostedJob::is_inside_mpi() const {
    for (int rank = 0; rank < size(); ++rank)
        if (phase(rank) == Phase::started && !has_lost(rank))
            return true;
    return false;
}

std::uint64_t HostedJob::packet_balance() const {
    std::uint64_t sum = 0;
    for (int rank = 0; rank < size(); ++rank)
        sum += share_.row(rank).packet_balance;
    return sum;
}

std::optional<Failure> HostedJob::judge_exit(int rank, pid_t process, int status) const {
    const int code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (code == 0 && phase(rank) != Phase::started)
        return {};
    const std::string who = fmt::format("{} ({}, pid {})", name_of(rank), command_of(rank), process);
    if (WIFSIGNALED(status))
        return Failure{code, fmt::format("{} was killed by {}", who, os::describe_signal(WTERMSIG(status)))};
    return Failure{std::max(code, 1),
                   fmt::format("{} exited with status {}{}", who, code,
                               phase(rank) == Phase::started ? " without calling MPI_Finalize" : "")};
}

std::string HostedJob::name_of(int rank) const {
    const std::string job = board()->parent == 0 ? "" : fmt::format(" of spawned job {:08x}", id_);
    return fmt::format("rank {}{} on {}", rank, job, os::host_name());
}

const std::string& HostedJob::command_of(int rank) const {
    return apps_.at(static_cast<std::size_t>(share_.row(rank).app_number)).arguments.front();
}

bootstrap::JobDescription HostedJob::describe() const {
    bootstrap::JobDescription description{id_, board()->parent, os::host_name()};
    for (int rank = 0; rank < size(); ++rank)
        description.ranks.push_back({0, phase(rank), command_of(rank)});
    for (const auto& [child, rank] : ranks_by_pid_) {
        const pid_t claimant = share_.row(rank).pid;
        description.ranks[static_cast<std::size_t>(rank)].pid = claimant != 0 ? claimant : child;
    }
    return description;
}

} // namespace tutti::launcher
