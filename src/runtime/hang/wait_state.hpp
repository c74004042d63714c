#pragma once

#include "runtime/job.hpp"

#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace tutti::runtime {

/// A place in a program or library, as its file numbers it.
struct Site {
    std::string file;
    std::uint64_t address = 0;

    /// The call that returns to an address of this process.
    static Site of_call(const void* return_address);
    /// As "solver+0x12ab".
    std::string offset_text() const;
    auto operator<=>(const Site&) const = default;
    static auto wire(auto& self) { return std::tie(self.file, self.address); }
};

/// Where a rank stands, in its own words. It gives one in answer to a state query.
struct WaitState {
    std::string call;
    std::string arguments;
    Site site;
    /// What else bears on whether the call will return, such as other threads.
    std::string remark;
    /// A message that comes close to what the rank waits for.
    std::string hint;
    /// The other jobs with which it shares a communicator.
    std::vector<JobId> acquaintances;

    static auto wire(auto& self) {
        return std::tie(self.call, self.arguments, self.site, self.remark, self.hint, self.acquaintances);
    }
};

/// Asks every rank for its wait state, and returns the state query's number. Only ranks that wait or poll will answer.
Serial start_state_query(const NodeShare& share);
void post_wait_state(NodeShare& share, int rank, Serial state_query, const WaitState& wait_state);
/// Nothing unless the rank has answered that state query or a later one.
std::optional<WaitState> read_wait_state(const NodeShare& share, int rank, Serial state_query);

} // namespace tutti::runtime
