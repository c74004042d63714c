#include "runtime/protocol.hpp"

#include "base/text.hpp"
#include "base/text_hash.hpp"
#include "os/net/local_socket.hpp"
#include "os/system.hpp"

#include <algorithm>

namespace tutti::runtime {
namespace {

int own_second_daemon = 0;

} // namespace

std::string assign_rank(ProcessName process, const NodeShare& share) {
    return fmt::format("{}={:08x}:{}:{}{}", rank_variable, process.job, process.rank, share.arena().descriptor().get(),
                       share.control_block()->is_second_on_host ? fmt::format(":{}", share.control_block()->daemon)
                                                                : "");
}

JobId draw_job_id() {
    return static_cast<JobId>(os::random_bits() % UINT32_MAX + 1);
}

std::string job_socket_name(JobId job, int second_daemon) {
    return second_daemon == 0 ? fmt::format("job/{:08x}", job) : fmt::format("daemon/{}/{:08x}", second_daemon, job);
}

std::string own_job_socket_name(JobId job) {
    return job_socket_name(job, own_second_daemon);
}

void belong_to_second_daemon(int daemon) {
    own_second_daemon = daemon;
}

std::vector<JobId> list_jobs() {
    std::vector<JobId> jobs;
    for (const std::string& name : os::list_local_names("job/"))
        if (const auto job = parse_integer<JobId>(name, 16))
            jobs.push_back(*job);
    std::ranges::sort(jobs);
    return jobs;
}

os::Descriptor dial_job(JobId job) {
    return os::connect_locally(own_job_socket_name(job));
}

std::unique_ptr<registry::Proxy> connect_to_job(JobId job, ProcessName self) {
    os::Descriptor socket = dial_job(job);
    return socket ? std::make_unique<registry::Proxy>(std::move(socket), self) : nullptr;
}

std::string service_key(std::string_view service) {
    return fmt::format("tutti.name.{}", service);
}

std::string service_socket_name(std::string_view service) {
    return fmt::format("name/{:016x}", mix_text(0, service));
}

} // namespace tutti::runtime
