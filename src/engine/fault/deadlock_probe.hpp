#pragma once

#include "base/numbers.hpp"
#include "base/process_name.hpp"
#include "engine/progress/awaiting.hpp"
#include "engine/progress/wait.hpp"

#include <vector>

// A process's side of finding deadlocks: it answers the questions on its job's control block, from inside its waits.
// docs/hangs.md shows why the answers amount to a proof.
namespace tutti::engine {

/// What only the layer above knows.
class Informant {
public:
    /// Whether the program has promised that no other thread of its own will call the library.
    virtual bool has_one_caller() const = 0;
    /// The description of a wait that gives none of its own.
    virtual WaitDetail wait_detail_of(std::string_view call) const = 0;
    /// The other jobs whose processes may send this one a message.
    virtual std::vector<JobId> acquaintances() const = 0;

protected:
    ~Informant() = default;
};

void set_informant(const Informant& informant);

/// An idle epoch is a stretch of one wait in which nothing happens. This ends the last one.
void begin_idle_epoch();
/// Comes between two looks of an idle epoch. True if a deadlock probe needs another look before any sleep.
bool answer_from_wait(Wakeup wakeup);
/// Follows a look by a call that does not wait.
void answer_from_poll();

/// Notes packets that this process has given to a network or, if negative, taken from one.
void count_network_packets(ProcessName peer, Count packets);

} // namespace tutti::engine
