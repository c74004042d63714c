#include "os/cpu/hardware.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <dlfcn.h>
#include <hwloc.h>

#include <algorithm>

namespace tutti::os {
namespace {

constexpr std::array<hwloc_obj_type_t, hardware_kinds.size()> hwloc_types{
    HWLOC_OBJ_MACHINE, HWLOC_OBJ_PACKAGE, HWLOC_OBJ_DIE,  HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE,
    HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L1CACHE, HWLOC_OBJ_CORE, HWLOC_OBJ_PU};

void* hwloc_library() {
    static void* const library = dlopen("libhwloc.so.15", RTLD_NOW | RTLD_LOCAL);
    return library;
}

void* hwloc_symbol(const char* name) {
    void* symbol = has_hwloc() ? dlsym(hwloc_library(), name) : nullptr;
    if (!symbol)
        fail(ErrorClass::other, "this needs hwloc 2, but libhwloc.so.15 cannot be loaded or lacks {}", name);
    return symbol;
}

#define TUTTI_HWLOC(function) reinterpret_cast<decltype(&function)>(hwloc_symbol(#function))

hwloc_topology_t read_machine(hwloc_type_filter_e devices) {
    hwloc_topology_t machine = nullptr;
    if (TUTTI_HWLOC(hwloc_topology_init)(&machine) != 0 ||
        TUTTI_HWLOC(hwloc_topology_set_type_filter)(machine, HWLOC_OBJ_PCI_DEVICE, devices) != 0 ||
        TUTTI_HWLOC(hwloc_topology_load)(machine) != 0)
        fail_with_errno(ErrorClass::other, "hwloc cannot read this machine's layout");
    return machine;
}

CpuList cpus_in(const hwloc_obj& part) {
    const auto next_cpu = TUTTI_HWLOC(hwloc_bitmap_next);
    CpuList cpus;
    for (int cpu = -1; (cpu = next_cpu(part.cpuset, cpu)) >= 0 && cpu < most_cpus;)
        cpus.push_back(cpu);
    return cpus;
}

} // namespace

bool has_hwloc() {
    return hwloc_library() != nullptr;
}

std::vector<CpuList> cpus_of_each(std::string_view kind) {
    static hwloc_topology* const machine = read_machine(HWLOC_TYPE_FILTER_KEEP_NONE);
    const auto type = hwloc_types.at(std::ranges::find(hardware_kinds, kind) - hardware_kinds.begin());
    const int depth = TUTTI_HWLOC(hwloc_get_type_depth)(machine, type);
    const auto instance_at = TUTTI_HWLOC(hwloc_get_obj_by_depth);
    std::vector<CpuList> instances;
    while (const hwloc_obj* instance = instance_at(machine, depth, static_cast<unsigned>(instances.size())))
        instances.push_back(cpus_in(*instance));
    return instances;
}

CpuList cpus_near(const std::string& bus_id) {
    if (!has_hwloc())
        return {};
    static hwloc_topology* const machine = read_machine(HWLOC_TYPE_FILTER_KEEP_ALL);
    const auto device_at = TUTTI_HWLOC(hwloc_get_obj_by_depth);
    for (unsigned index = 0; const hwloc_obj* part = device_at(machine, HWLOC_TYPE_DEPTH_PCI_DEVICE, index); ++index) {
        const auto& pci = part->attr->pcidev;
        if (!equal_ignoring_case(bus_id,
                                 fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev, pci.func)))
            continue;
        while (!part->cpuset)
            part = part->parent;
        return cpus_in(*part);
    }
    return {};
}

Placement current_placement() {
    return placement_of(allowed_cpus());
}

Placement placement_of(const CpuList& cpus) {
    const auto holds_all = [&](const CpuList& instance) { return std::ranges::includes(instance, cpus); };
    Placement placement{};
    // The first kind is the machine itself.
    for (std::size_t kind = 1; kind < placement.size(); ++kind) {
        const std::vector<CpuList> instances = cpus_of_each(hardware_kinds[kind]);
        if (const auto found = std::ranges::find_if(instances, holds_all); found != instances.end())
            placement[kind] = static_cast<int>(found - instances.begin());
        else
            placement[kind] = instances.empty() ? no_such_hardware : spread_over_several;
    }
    return placement;
}

} // namespace tutti::os
