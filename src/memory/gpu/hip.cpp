#include "memory/gpu/vendors.hpp"

#include <atomic>
#include <map>
#include <mutex>

namespace tutti::memory::gpu {
namespace {

class Hip final : public Driver {
public:
    explicit Hip(void* library) : Driver(Vendor::hip, library) {}

    /// ROCm 6 has renumbered the memory types, and a range's size has 32 bits, so neither attribute is asked for.
    std::optional<Allocation> find(const void* address) const override {
        constexpr std::array asked{device_ordinal, host_pointer, is_managed, buffer_id};
        Allocation found{.device = {this, nullptr, -1}};
        void* on_host = nullptr;
        unsigned managed = 0;
        const std::array<void*, asked.size()> answers{&found.device.ordinal, &on_host, &managed, &found.id};
        if (!address || !has_started() ||
            !get_attributes_.try_call(asked.size(), asked.data(), answers.data(), address) || found.device.ordinal < 0)
            return {};
        found.kind = managed ? Kind::managed : on_host ? Kind::pinned : Kind::device;
        get_range_.try_call(&found.start, &found.bytes, address);
        return found;
    }

    int enter(const Device& device) const override {
        int previous = 0;
        get_current_(&previous);
        set_current_(device.ordinal);
        return previous;
    }

    void leave(int previous) const noexcept override { set_current_.try_call(previous); }

    /// HIP has no such id. That of a byte of the device's memory serves, since a reset frees it.
    std::uint64_t context_id(const Device& device) const override {
        const std::lock_guard lock(mutex_);
        Marker& marker = markers_[device.ordinal];
        if (const auto found = find(marker.address); !found || found->id != marker.id) {
            const OnDevice current(device);
            allocate(&marker.address, 1);
            marker.id = find(marker.address).value().id;
        }
        return marker.id;
    }

    void copy(void* to, const void* from, Count bytes, Stream stream) const override {
        copy_(to, from, bytes, by_address, stream);
    }

    void copy(const PitchedCopy& rows, Stream stream) const override {
        copy_pitched_(rows.to, rows.to_pitch, rows.from, rows.from_pitch, rows.width, rows.height, by_address, stream);
    }

    /// Only trying tells more.
    bool can_export(const Allocation& allocation) const override { return allocation.kind == Kind::device; }

    /// It compiles for the current device. Up to ROCm 5 the runtime holds the compiler.
    Module compile(const char* source, const Device& /*device*/) const override {
        return compile_with_any(*this, std::array{"libhiprtc.so.6", "libhiprtc.so.7", "libamdhip64.so.5"}, source,
                                std::array{"-std=c++17", "-ffp-contract=off"});
    }

private:
    /// hipMemcpyDefault.
    static constexpr int by_address = 4;

    struct Marker {
        void* address = nullptr;
        std::uint64_t id = 0;
    };

    /// Any call of HIP's starts it, and fixes which devices it sees, when the program may have yet to choose them. HSA,
    /// beneath it, can be asked without that.
    bool has_started() const {
        constexpr int major_version = 0;
        std::uint16_t version = 0;
        if (!has_started_ && (!ask_hsa_.unchecked || ask_hsa_.unchecked(major_version, &version) == 0))
            has_started_ = true;
        return has_started_;
    }

    const char* describe(Result error) const override {
        auto* const get_text = reinterpret_cast<const char* (*)(Result)>(find_symbol("hipGetErrorString"));
        return get_text ? get_text(error) : nullptr;
    }

    void forget_error() const override {
        if (take_last_error_.unchecked)
            take_last_error_.unchecked();
    }

    Function<int, void*> ask_hsa_{*this, "hsa_system_get_info"};
    Function<> take_last_error_{*this, "hipGetLastError"};
    Function<std::uintptr_t*, Count*, const void*> get_range_{*this, "hipMemGetAddressRange"};
    Function<int*> get_current_{*this, "hipGetDevice"};
    Function<int> set_current_{*this, "hipSetDevice"};
    Function<void*, const void*, Count, int, Stream> copy_{*this, "hipMemcpyAsync"};
    Function<void*, Count, const void*, Count, Count, Count, int, Stream> copy_pitched_{*this, "hipMemcpy2DAsync"};

    mutable std::atomic<bool> has_started_ = false;
    mutable std::mutex mutex_;
    mutable std::map<int, Marker> markers_;
};

} // namespace

std::unique_ptr<Driver> bind_hip(void* library) {
    return std::make_unique<Hip>(library);
}

} // namespace tutti::memory::gpu
