#include "os/hardware.hpp"

#include "base/error.hpp"
#include "os/cpus.hpp"

#include <dlfcn.h>
#include <hwloc.h>

#include <algorithm>

namespace tutti::os {
namespace {

constexpr std::array<hwloc_obj_type_t, hardware_kinds.size()> hwloc_types{
    HWLOC_OBJ_MACHINE, HWLOC_OBJ_PACKAGE, HWLOC_OBJ_DIE,  HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE,
    HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L1CACHE, HWLOC_OBJ_CORE, HWLOC_OBJ_PU};

void* hwloc_symbol(const char* name) {
    static void* const library = dlopen("libhwloc.so.15", RTLD_NOW | RTLD_LOCAL);
    void* symbol = library ? dlsym(library, name) : nullptr;
    if (!symbol)
        fail(ErrorClass::other, "this needs hwloc 2, but libhwloc.so.15 cannot be loaded or lacks {}", name);
    return symbol;
}

#define TUTTI_HWLOC(function) reinterpret_cast<decltype(&function)>(hwloc_symbol(#function))

hwloc_topology_t read_machine() {
    hwloc_topology_t machine = nullptr;
    if (TUTTI_HWLOC(hwloc_topology_init)(&machine) != 0 || TUTTI_HWLOC(hwloc_topology_load)(machine) != 0)
        fail_with_errno(ErrorClass::other, "hwloc cannot read this machine's layout");
    return machine;
}

int instance_holding(hwloc_topology_t machine, hwloc_obj_type_t type, const CpuList& cpus) {
    const int depth = TUTTI_HWLOC(hwloc_get_type_depth)(machine, type);
    const auto instance_at = TUTTI_HWLOC(hwloc_get_obj_by_depth);
    const auto is_set = TUTTI_HWLOC(hwloc_bitmap_isset);
    int number = 0;
    for (; const hwloc_obj* instance = instance_at(machine, depth, number); ++number)
        if (std::all_of(cpus.begin(), cpus.end(), [&](int cpu) { return is_set(instance->cpuset, cpu) != 0; }))
            return number;
    return number > 0 ? spread_over_several : no_such_hardware;
}

} // namespace

Placement current_placement() {
    static hwloc_topology* const machine = read_machine();
    const CpuList cpus = allowed_cpus();
    Placement placement{};
    // The first kind is the machine itself.
    for (std::size_t kind = 1; kind < placement.size(); ++kind)
        placement[kind] = instance_holding(machine, hwloc_types[kind], cpus);
    return placement;
}

} // namespace tutti::os
