#pragma once

#include "base/process_name.hpp"

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tutti::runtime {

/// What two hosts must agree on to swap data unconverted.
struct Platform {
    std::string host;
    bool is_big_endian = false;
    std::uint8_t word_bits = 0;

    static Platform here();
    static auto wire(auto& self) { return std::tie(self.host, self.is_big_endian, self.word_bits); }
};

enum class Locality { self, same_node, other_node };

class Job;

struct Process {
    ProcessName name;
    std::string host;
    Locality locality{};
};

/// The processes that this one knows of: its own job's, which take no room, and those that it has been told about.
/// It is for one thread at a time.
class ProcessTable {
public:
    struct Unpacked {
        ProcessName name;
        /// Whether the table did not know it before.
        bool is_new = false;
    };

    /// The host of a process that runs on another node; nothing for one on this node.
    using FarHost = std::function<std::optional<std::string>(ProcessName)>;

    ProcessTable(ProcessName self, int world_size, Platform platform, FarHost far_host = {})
        : self_(self), world_size_(world_size), platform_(std::move(platform)), far_host_(std::move(far_host)) {}

    explicit ProcessTable(Job& job);

    Process self() const { return {self_, platform_.host, Locality::self}; }
    std::vector<ProcessName> world() const;
    /// The world first.
    std::vector<ProcessName> all_known() const;
    std::optional<Process> find(ProcessName name) const;

    /// Describes known processes to another process. Consecutive ranks on one host take the room of one.
    std::string pack(std::span<const ProcessName> names) const;
    /// Returns the same list, and adds to the table. Throws, adding nothing, if the packer's platform differs.
    std::vector<Unpacked> unpack(std::string_view bytes);
    /// Adds a job that has a share of this node.
    void add_neighbour(JobId job, int size);
    /// Drops a job that is no longer connected.
    void forget(JobId job);

private:
    Process locate(ProcessName name) const;

    ProcessName self_;
    int world_size_;
    Platform platform_;
    FarHost far_host_;
    std::map<ProcessName, std::string> hosts_of_others_;
};

} // namespace tutti::runtime
