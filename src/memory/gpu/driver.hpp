#pragma once

#include "base/numbers.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// The little of CUDA's driver and HIP's runtime that Tutti uses. It is declared here so that the build needs neither.
namespace tutti::memory::gpu {

class Driver;
using Result = int;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Module = struct OpaqueModule*;
using Kernel = struct OpaqueKernel*;
using IpcHandle = std::array<std::byte, 64>;

enum class Vendor : std::uint8_t { cuda, hip };
enum class Kind : std::uint8_t { pinned, managed, device };

/// Where a driver's calls act.
struct Device {
    bool operator==(const Device&) const = default;

    const Driver* driver = nullptr;
    /// CUDA's. HIP has one for each device.
    void* context = nullptr;
    int ordinal = 0;
};

struct Allocation {
    bool holds(const void* first, Count length) const {
        const auto offset = static_cast<Count>(reinterpret_cast<std::uintptr_t>(first) - start);
        return offset >= 0 && offset <= bytes && length <= bytes - offset;
    }

    Device device;
    Kind kind = Kind::device;
    std::uintptr_t start = 0;
    Count bytes = 0;
    /// Unlike its address, this never comes back with other memory behind it.
    std::uint64_t id = 0;
};

/// `height` runs of `width` bytes.
struct PitchedCopy {
    void* to;
    Count to_pitch;
    const void* from;
    Count from_pitch;
    Count width;
    Count height;
};

/// A GPU as its driver lists it.
struct Listing {
    std::string name;
    /// For example 0000:3b:00.0.
    std::string bus_id;
};

class Driver {
public:
    /// A call throws an error that names the function and its cause.
    template <typename... Arguments>
    struct Function {
        void operator()(Arguments... arguments) const {
            if (!unchecked)
                driver.fail_for_lack_of(name);
            driver.check(unchecked(arguments...), name);
        }
        /// For a failure that has a way round it.
        bool try_call(Arguments... arguments) const {
            const bool has_succeeded = unchecked && unchecked(arguments...) == 0;
            if (!has_succeeded)
                driver.forget_error();
            return has_succeeded;
        }

        const Driver& driver;
        const char* name;
        Result (*unchecked)(Arguments...) = reinterpret_cast<Result (*)(Arguments...)>(driver.find_symbol(name));
    };

private:
    // The functions below are made from these.
    Vendor vendor_;
    void* library_;

public:
    /// `library` is from dlopen, and is never closed.
    static std::unique_ptr<Driver> bind(Vendor vendor, void* library);
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;
    virtual ~Driver() = default;

    Vendor vendor() const { return vendor_; }
    const char* name() const { return either("CUDA", "HIP"); }

    /// Nothing for pageable memory, or if the program has not started the driver.
    virtual std::optional<Allocation> find(const void* address) const = 0;
    /// Starts the driver, so it is not for a program's process.
    std::vector<Listing> list_gpus() const;

    /// Makes the device current on this thread, and gives what leave() needs to undo that.
    virtual int enter(const Device& device) const = 0;
    virtual void leave(int previous) const noexcept = 0;
    /// Changes when the device is reset, which destroys its streams and memory.
    virtual std::uint64_t context_id(const Device& device) const = 0;

    // These act on the current device.

    virtual void copy(void* to, const void* from, Count bytes, Stream stream) const = 0;
    virtual void copy(const PitchedCopy& rows, Stream stream) const = 0;
    /// Whether export_memory() suits an allocation.
    virtual bool can_export(const Allocation& allocation) const = 0;
    /// Compiles C++ with the vendor's run-time compiler. Throws if there is none that suits.
    virtual Module compile(const char* source, const Device& device) const = 0;

    /// For allocate_pinned(): mapped to the device, and coherent with it.
    unsigned pinning_flags() const { return either(0x3U, 0x40000003U); }

    Function<Stream*, unsigned> create_stream{*this, either("cuStreamCreate", "hipStreamCreateWithFlags")};
    Function<Stream> wait_for_stream{*this, either("cuStreamSynchronize", "hipStreamSynchronize")};
    Function<Event*, unsigned> create_event{*this, either("cuEventCreate", "hipEventCreateWithFlags")};
    Function<Event, Stream> record_event{*this, either("cuEventRecord", "hipEventRecord")};
    Function<Event> wait_for_event{*this, either("cuEventSynchronize", "hipEventSynchronize")};
    Function<void**, std::size_t, unsigned> allocate_pinned{*this, either("cuMemHostAlloc", "hipHostMalloc")};
    Function<void**, std::size_t> allocate{*this, either("cuMemAlloc_v2", "hipMalloc")};
    Function<IpcHandle*, std::uintptr_t> export_memory{*this, either("cuIpcGetMemHandle", "hipIpcGetMemHandle")};
    Function<void**, IpcHandle, unsigned> map{*this, either("cuIpcOpenMemHandle_v2", "hipIpcOpenMemHandle")};
    Function<void*> unmap{*this, either("cuIpcCloseMemHandle", "hipIpcCloseMemHandle")};
    Function<Module*, const void*> load_module{*this, either("cuModuleLoadData", "hipModuleLoadData")};
    Function<Kernel*, Module, const char*> find_kernel{*this, either("cuModuleGetFunction", "hipModuleGetFunction")};
    /// The grid's and a block's three sizes, the shared bytes, the stream and the arguments.
    Function<Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void**, void**>
        launch{*this, either("cuLaunchKernel", "hipModuleLaunchKernel")};

protected:
    Driver(Vendor vendor, void* library) : vendor_(vendor), library_(library) {}

    void* find_symbol(const char* name) const;
    /// Null if the driver does not know it.
    virtual const char* describe(Result error) const = 0;
    /// Keeps a failure of Tutti's from the program's next question about its own.
    virtual void forget_error() const {}

    /// The attributes that both number alike.
    enum Attribute : int {
        context = 1,
        memory_type = 2,
        host_pointer = 4,
        buffer_id = 7,
        is_managed = 8,
        device_ordinal = 9,
        is_exportable = 10,
        range_start = 11,
        range_size = 12,
    };
    Function<unsigned, const Attribute*, void* const*, const void*> get_attributes_{
        *this, either("cuPointerGetAttributes", "hipDrvPointerGetAttributes")};
    Function<int*, int> get_device_{*this, either("cuDeviceGet", "hipDeviceGet")};

private:
    template <typename Value>
    Value either(Value for_cuda, Value for_hip) const {
        return vendor_ == Vendor::cuda ? for_cuda : for_hip;
    }
    void check(Result result, const char* function) const;
    [[noreturn]] void fail_for_lack_of(const char* function) const;
};

/// While it lives, the device is current on this thread, whichever was before.
class OnDevice {
public:
    explicit OnDevice(const Device& device) : driver_(*device.driver), previous_(driver_.enter(device)) {}
    OnDevice(const OnDevice&) = delete;
    OnDevice& operator=(const OnDevice&) = delete;
    ~OnDevice() { driver_.leave(previous_); }

    const Driver* operator->() const { return &driver_; }

private:
    const Driver& driver_;
    int previous_;
};

/// Device or managed memory, of a driver that the program has loaded. The driver is asked each time, since a freed
/// address may come back with other memory behind it.
std::optional<Allocation> find_allocation(const void* address);

} // namespace tutti::memory::gpu
