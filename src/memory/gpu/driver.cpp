#include "memory/gpu/driver.hpp"

#include "base/error.hpp"
#include "memory/gpu/vendors.hpp"
#include "os/loaded_libraries.hpp"

#include <dlfcn.h>

#include <atomic>

namespace tutti::memory::gpu {
namespace {

constexpr std::array<std::string_view, 2> library_prefixes{"libcuda.so", "libamdhip64.so"};
constinit std::array<std::atomic<const Driver*>, library_prefixes.size()> bound_drivers{};
constinit std::atomic<std::uint64_t> generation_searched = 0;

/// It takes no lock of its own, since the caller may be a library's constructor, which holds the loader's.
void bind_new_drivers(std::uint64_t generation) {
    for (const std::string& path : os::list_libraries()) {
        const std::string_view file = std::string_view(path).substr(path.rfind('/') + 1);
        for (std::size_t vendor = 0; vendor < bound_drivers.size(); ++vendor) {
            if (!file.starts_with(library_prefixes.at(vendor)) || bound_drivers.at(vendor))
                continue;
            void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
            if (!library)
                continue;
            std::unique_ptr<Driver> made = Driver::bind(static_cast<Vendor>(vendor), library);
            if (const Driver* none = nullptr; bound_drivers.at(vendor).compare_exchange_strong(none, made.get()))
                std::ignore = made.release();
        }
    }
    if (bound_drivers.front() || bound_drivers.back())
        os::stop_watching_libraries();
    else
        os::watch_libraries(generation);
    generation_searched = generation;
}

} // namespace

std::unique_ptr<Driver> Driver::bind(Vendor vendor, void* library) {
    return vendor == Vendor::cuda ? bind_cuda(library) : bind_hip(library);
}

void* Driver::find_symbol(const char* name) const {
    return dlsym(library_, name);
}

void Driver::check(Result result, const char* function) const {
    constexpr Result out_of_memory = 2;
    if (result == 0)
        return;
    const char* cause = describe(result);
    fail(result == out_of_memory ? ErrorClass::no_mem : ErrorClass::other, "{}'s {} has failed with error {}: {}",
         name(), function, result, cause ? cause : "unknown");
}

void Driver::fail_for_lack_of(const char* function) const {
    fail(ErrorClass::other, "{}'s driver has no {}; GPU buffers need that of {} or later", name(), function,
         either("CUDA 12", "ROCm 5"));
}

std::vector<Listing> Driver::list_gpus() const {
    constexpr Result no_device = 100;
    const Function<unsigned> start{*this, either("cuInit", "hipInit")};
    const Function<int*> count_devices{*this, either("cuDeviceGetCount", "hipGetDeviceCount")};
    const Function<char*, int, int> get_name{*this, either("cuDeviceGetName", "hipDeviceGetName")};
    const Function<char*, int, int> get_bus_id{*this, either("cuDeviceGetPCIBusId", "hipDeviceGetPCIBusId")};

    // With no device HIP fails to start, but still counts.
    int count = 0;
    if (start.unchecked && count_devices.unchecked &&
        (start.unchecked(0) == no_device || count_devices.unchecked(&count) == no_device))
        return {};
    start(0);
    count_devices(&count);
    std::vector<Listing> gpus;
    for (int ordinal = 0, device = 0; ordinal < count; ++ordinal) {
        std::array<char, 256> name{};
        std::array<char, 32> bus_id{};
        get_device_(&device, ordinal);
        get_name(name.data(), name.size() - 1, device);
        get_bus_id(bus_id.data(), bus_id.size() - 1, device);
        gpus.push_back({name.data(), bus_id.data()});
    }
    return gpus;
}

std::optional<Allocation> find_allocation(const void* address) {
    if (const std::uint64_t generation = os::libraries_generation(); generation != generation_searched)
        bind_new_drivers(generation);
    for (const Driver* driver : bound_drivers)
        if (const auto found = driver ? driver->find(address) : std::nullopt; found && found->kind != Kind::pinned)
            return found;
    return {};
}

} // namespace tutti::memory::gpu
