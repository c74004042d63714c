#include "runtime/process_table.hpp"

#include "base/wire.hpp"
#include "os/system.hpp"
#include "runtime/job.hpp"

#include <bit>

namespace tutti::runtime {
namespace {

struct Run {
    ProcessName first;
    std::int32_t count = 0;
    std::string host;

    ProcessName at(int index) const { return {first.job, first.rank + index}; }
    static auto wire(auto& self) { return std::tie(self.first, self.count, self.host); }
};

struct PackedList {
    Platform platform;
    std::vector<Run> runs;

    static auto wire(auto& self) { return std::tie(self.platform, self.runs); }
};

std::string describe(const Platform& platform) {
    return fmt::format("{} is {}-bit {}-endian", platform.host, platform.word_bits,
                       platform.is_big_endian ? "big" : "little");
}

void check(const PackedList& list, const Platform& here) {
    if (list.platform.is_big_endian != here.is_big_endian || list.platform.word_bits != here.word_bits)
        fail(ErrorClass::unsupported_datarep, "hosts must agree in byte order and word size, but {} and {}",
             describe(list.platform), describe(here));
    constexpr Count longest_list = Count{16} * most_ranks;
    constexpr std::size_t longest_host_name = 255;
    for (Count total = 0; const Run& run : list.runs)
        if (run.first.rank < 0 || run.count < 1 || run.count > most_ranks - run.first.rank ||
            (total += run.count) > longest_list || run.host.size() > longest_host_name)
            fail(ErrorClass::other, "a list of processes from {} is garbled", list.platform.host);
}

/// Keeps the hosts of the job that was last asked about, since processes come job by job.
class FarHosts {
public:
    explicit FarHosts(Job& own_job) : own_job_(own_job) {}

    std::optional<std::string> operator()(ProcessName name) {
        const NodeShare* share = own_job_.node_share(name.job);
        if (!share || share->slot_of(name.rank) >= 0)
            return {};
        if (std::exchange(job_, name.job) != name.job)
            hosts_ = hosts_unless_ended(name.job);
        const auto node = static_cast<std::size_t>(share->layout().node_of(name.rank));
        return node < hosts_.size() ? hosts_[node] : fmt::format("node {}", node);
    }

private:
    std::vector<std::string> hosts_unless_ended(JobId job) const try {
        return own_job_.hosts_of(job);
    } catch (const Error&) {
        return {};
    }

    Job& own_job_;
    JobId job_ = 0;
    std::vector<std::string> hosts_;
};

} // namespace

Platform Platform::here() {
    return {os::host_name(), std::endian::native == std::endian::big, 8 * sizeof(void*)};
}

ProcessTable::ProcessTable(Job& job) : ProcessTable(job.self(), job.size(), Platform::here(), FarHosts(job)) {}

std::vector<ProcessName> ProcessTable::world() const {
    std::vector<ProcessName> names(static_cast<std::size_t>(world_size_));
    for (int rank = 0; ProcessName & name : names)
        name = {self_.job, rank++};
    return names;
}

std::vector<ProcessName> ProcessTable::all_known() const {
    std::vector<ProcessName> names = world();
    for (const auto& [name, host] : hosts_of_others_)
        names.push_back(name);
    return names;
}

std::optional<Process> ProcessTable::find(ProcessName name) const {
    if (name == self_)
        return self();
    if (name.job == self_.job && name.rank >= 0 && name.rank < world_size_)
        return locate(name);
    const auto other = hosts_of_others_.find(name);
    if (other == hosts_of_others_.end())
        return {};
    return Process{name, other->second, other->second == platform_.host ? Locality::same_node : Locality::other_node};
}

Process ProcessTable::locate(ProcessName name) const {
    std::optional<std::string> host = far_host_ ? far_host_(name) : std::nullopt;
    return host ? Process{name, std::move(*host), Locality::other_node}
                : Process{name, platform_.host, Locality::same_node};
}

std::string ProcessTable::pack(std::span<const ProcessName> names) const {
    PackedList list{platform_};
    for (const ProcessName name : names) {
        const std::optional<Process> process = find(name);
        if (!process)
            fail(ErrorClass::intern, "rank {} of job {:08x} is not in the process table", name.rank, name.job);
        Run* last = list.runs.empty() ? nullptr : &list.runs.back();
        if (last && last->at(last->count) == name && last->host == process->host)
            ++last->count;
        else
            list.runs.push_back({name, 1, process->host});
    }
    return wire::encode(list);
}

std::vector<ProcessTable::Unpacked> ProcessTable::unpack(std::string_view bytes) {
    const auto list = wire::decode<PackedList>(bytes);
    check(list, platform_);
    std::vector<Unpacked> processes;
    for (const Run& run : list.runs)
        for (int index = 0; index < run.count; ++index)
            processes.push_back({run.at(index), run.first.job != self_.job &&
                                                    hosts_of_others_.emplace(run.at(index), run.host).second});
    return processes;
}

void ProcessTable::add_neighbour(JobId job, int size) {
    for (int rank = 0; rank < size; ++rank)
        hosts_of_others_.emplace(ProcessName{job, rank}, locate({job, rank}).host);
}

void ProcessTable::forget(JobId job) {
    hosts_of_others_.erase(hosts_of_others_.lower_bound({job, 0}), hosts_of_others_.lower_bound({job, most_ranks}));
}

} // namespace tutti::runtime
