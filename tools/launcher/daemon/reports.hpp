#pragma once

#include "runtime/daemon_tree/branch.hpp"
#include "runtime/protocol.hpp"

/// What the root and the daemons tell each other; runtime/daemon_tree/control_message.hpp says under which topic.
namespace tutti::launcher {

using runtime::ControlMessage;
using runtime::DaemonId;
using runtime::every_daemon;
using runtime::root_daemon;
using runtime::Serial;
using runtime::Topic;

/// Time for the other ranks of a failed job to say why, and for the first cause of several to become known.
inline constexpr std::chrono::milliseconds last_words{100};
/// Time between SIGTERM and SIGKILL, when a rank has failed.
inline constexpr std::chrono::milliseconds time_to_clean_up{900};

/// How the ranks of a job are to be ended.
struct Stop {
    /// Between the signal that asks them to end, and SIGKILL.
    std::int32_t grace_ms = time_to_clean_up.count();
    /// The signal that the launcher got; 0 if the job failed by itself.
    std::int32_t signal = 0;
    /// Whether the terminal has sent it to the ranks on the launcher's host too.
    bool is_from_terminal = false;

    static auto wire(auto& self) { return std::tie(self.grace_ms, self.signal, self.is_from_terminal); }
};

/// What a daemon is told first.
struct Welcome {
    DaemonId daemon = root_daemon;
    std::string host;
    std::int32_t fanout = 1;
    /// The seconds for which a link may be silent.
    std::int32_t patience = 0;
    bool output_is_terminal = false;

    static auto wire(auto& self) {
        return std::tie(self.daemon, self.host, self.fanout, self.patience, self.output_is_terminal);
    }
};

/// Why a job ends badly.
struct Failure {
    int status = 1;
    /// Empty if there is nothing to say.
    std::string message;

    static auto wire(auto& self) { return std::tie(self.status, self.message); }
};

/// The end of the process that was started for a rank.
struct Exit {
    enum class Kind : std::uint8_t {
        clean,
        /// No other rank waits for it: it has finalized, or it never joined and the user lets the rest go on.
        error_outside_mpi,
        death,
        /// The rank itself is another process, and may live on.
        death_of_wrapper,
    };
    std::int32_t rank = 0;
    Kind kind{};
    Failure failure;
    bool had_finalized = false;

    static auto wire(auto& self) { return std::tie(self.rank, self.kind, self.failure, self.had_finalized); }
};

/// A daemon, and with it all that lies below, that can no longer be reached.
struct LostDaemon {
    DaemonId daemon = root_daemon;
    /// Whether its daemon had started.
    bool was_up = false;
    std::string message;

    static auto wire(auto& self) { return std::tie(self.daemon, self.was_up, self.message); }
};

/// The root's word that all jobs are over. It comes again if the wait for the rest is cut short.
struct Dismissal {
    bool has_failed = false;
    /// Whether the user has interrupted the launcher, or its time is up.
    bool is_hurried = false;

    bool operator==(const Dismissal&) const = default;
    static auto wire(auto& self) { return std::tie(self.has_failed, self.is_hurried); }
};

struct DeadlockProbe {
    Serial serial = 0;
    /// The jobs all of whose ranks had finished at the last census.
    std::vector<JobId> finished;

    static auto wire(auto& self) { return std::tie(self.serial, self.finished); }
};

/// Who asks the ranks where they stand. Each has state queries of its own.
enum class Querier : std::uint8_t { watchdog, tool };

} // namespace tutti::launcher
