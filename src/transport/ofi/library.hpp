#pragma once

#include <rdma/fabric.h>

#include <array>
#include <csignal>
#include <string_view>
#include <vector>

namespace tutti::transport::ofi {

/// The few functions that libfabric exports. All others are inline, and call through its objects.
struct Library {
    /// Loads it on first use. Null if it is not installed.
    static const Library* get();

    decltype(&fi_version) version;
    decltype(&fi_getinfo) get_info;
    decltype(&fi_dupinfo) duplicate_info;
    decltype(&fi_freeinfo) free_info;
    decltype(&fi_fabric) open_fabric;
    decltype(&fi_strerror) describe_error;
};

/// Throws "libfabric cannot <action>: <cause>" if a call's result is negative.
void check(long result, std::string_view action);

/// Lasts while libfabric is loaded and an endpoint is opened. The process is the program's, so this asks libfabric not
/// to hook malloc, and undoes the signal handlers that some providers install whether they are used or not.
class Quarantine {
public:
    /// It sizes the providers' queues for a job of so many processes. The user's own variables stand.
    explicit Quarantine(int processes);
    Quarantine(const Quarantine&) = delete;
    Quarantine& operator=(const Quarantine&) = delete;
    ~Quarantine();

private:
    std::array<struct sigaction, NSIG> actions_{};
    std::vector<const char*> variables_set_;
};

} // namespace tutti::transport::ofi
