#pragma once

#include "c/arguments.hpp"
#include "engine/progress/call.hpp"
#include "library/library.hpp"
#include "profile/recording.hpp"
#include "vmpi/partitions.hpp"

#include <VMPI.h>

// What the functions of VMPI.h share.
namespace tutti::c_vmpi {

using c::required;
using profile::Category;

/// Records the call of the exported function `name`, into which its constructor must be inlined, for a profiler.
class RecordedCall {
public:
    [[gnu::always_inline]] RecordedCall(const char* name, Category category) {
        if (!tutti_internal_unrecorded) [[unlikely]]
            recording_.emplace(name, category, __builtin_return_address(0));
    }

    /// Null if nothing is recorded.
    const profile::Recording* recording() const { return recording_ && recording_->is_on() ? &*recording_ : nullptr; }
    void note(profile::Deed deed, const profile::Act& act) const {
        if (recording())
            recording_->note(deed, act);
    }

private:
    std::optional<profile::Recording> recording_;
};

/// Tells the user what went wrong, and gives the code for the call to return.
[[gnu::cold]] int report(const std::exception& error);

/// Runs the body of the exported function `name`, into which it must be inlined.
template <typename Body>
[[gnu::always_inline]] inline int guarded(const char* name, Body body) {
    const engine::Call call(library::lock, name, __builtin_return_address(0));
    try {
        body();
        return VMPI_SUCCESS;
    } catch (const std::exception& error) {
        return report(error);
    }
}

/// Throws unless VMPI is in force.
vmpi::Partitions& partitions();
/// What this rank says of itself, if the program has given these arguments.
vmpi::Census own_census(const std::vector<std::string>& arguments);
/// Collective over this partition and the target. Gives the partners that it has added to the map.
std::vector<int> extend_map(int target, const VMPI_Map_mode& mode, VMPI_Map* map);
/// Throws if the map is null or malformed.
std::span<const int> ranks_of(const VMPI_Map* map);

} // namespace tutti::c_vmpi
