#pragma once

#include "c/arguments.hpp"
#include "engine/progress/call.hpp"
#include "library/library.hpp"
#include "vmpi/partitions.hpp"

#include <VMPI.h>

// What the functions of VMPI.h share.
namespace tutti::c_vmpi {

using c::required;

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
/// Throws if the map is null or malformed.
std::span<const int> ranks_of(const VMPI_Map* map);

} // namespace tutti::c_vmpi
