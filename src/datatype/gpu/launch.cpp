#include "datatype/gpu/launch.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>

namespace tutti::datatype {
namespace {

using memory::gpu::Context;
using memory::gpu::Staging;

constexpr const char* device_code =
#include "device_code.inc"
    ;

constexpr unsigned threads_per_block = 256;
/// Enough to fill the largest GPU. Each thread loops over what is left.
constexpr Count most_blocks = 2048;

struct DeviceKernels {
    std::once_flag once;
    memory::gpu::Kernel copy = nullptr;
    memory::gpu::Kernel combine = nullptr;
};

const DeviceKernels& kernels_in(const Context& context) {
    auto& kernels = context.state<DeviceKernels>();
    std::call_once(kernels.once, [&] {
        try {
            const memory::gpu::OnDevice driver(context.device());
            const memory::gpu::Module module = driver->compile(device_code, context.device());
            driver->find_kernel(&kernels.copy, module, "tutti_copy");
            driver->find_kernel(&kernels.combine, module, "tutti_combine");
        } catch (const Error& error) {
            fmt::print(stderr, "tutti: TUTTI_GPU_KERNELS has no effect, since {}\n", error.what());
        }
    });
    return kernels;
}

unsigned blocks_for(Count items, Count most) {
    return static_cast<unsigned>(std::clamp<Count>(divide_rounding_up(items, threads_per_block), 1, most));
}

std::optional<DeviceElement> device_element(Element element) {
    const ElementInfo& about = info(element);
    const auto integer = [&](DeviceElement narrowest) {
        const int doublings = std::countr_zero(about.size);
        return about.size <= 8 ? std::optional(static_cast<DeviceElement>(static_cast<int>(narrowest) + doublings))
                               : std::nullopt;
    };
    switch (about.category) {
    case Category::signed_integer:
        return integer(DeviceElement::int8);
    case Category::byte:
    case Category::unsigned_integer:
    case Category::logical:
        return integer(DeviceElement::uint8);
    default:
        break;
    }
    constexpr std::array<std::pair<Element, DeviceElement>, 8> others{{
        {Element::float32, DeviceElement::float32},
        {Element::float64, DeviceElement::float64},
        {Element::complex_float32, DeviceElement::complex_float32},
        {Element::complex_float64, DeviceElement::complex_float64},
        {Element::float_int, DeviceElement::float_int},
        {Element::int_int, DeviceElement::int_int},
        {Element::float_float, DeviceElement::float_float},
        {Element::double_double, DeviceElement::double_double},
    }};
    const auto* found = std::ranges::find(others, element, &std::pair<Element, DeviceElement>::first);
    return found == others.end() ? std::nullopt : std::optional(found->second);
}

DeviceAddress device_address(const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
}

} // namespace

bool has_kernels(const Context& context) {
    return settings().gpu_kernels && kernels_in(context).combine;
}

void launch_copies(Staging& staging, std::span<const Rows> table) {
    constexpr Count usual_word = 8;
    Count longest = 0;
    for (const Rows& rows : table)
        longest = std::max<Count>(longest, rows.width * rows.height);
    const Count entries = std::min(std::ssize(table), most_blocks);
    CopyArguments given{device_address(table.data()), std::ssize(table)};
    staging.launch(kernels_in(staging.context()).copy,
                   {blocks_for(longest / usual_word, most_blocks / entries), static_cast<unsigned>(entries)},
                   threads_per_block, &given);
}

bool suits_kernel(Operation operation, const Datatype& type) {
    return operation < Operation::replace && type.is_one_run(unbounded) && type.element() &&
           device_element(*type.element());
}

bool try_combine_on_gpu(Operation operation, const Datatype& type, const std::byte* left, const std::byte* right,
                        std::byte* result, Count bytes) {
    if (!settings().gpu_kernels || !suits_kernel(operation, type))
        return false;
    const Element element = type.signature().element;
    const auto home = memory::gpu::find_allocation(result);
    const auto is_in_reach = [&](const memory::gpu::Allocation& allocation, const std::byte* vector) {
        return allocation.device == home->device && allocation.holds(vector, bytes) &&
               device_address(vector) % info(element).alignment == 0;
    };
    if (!home || !is_in_reach(*home, result))
        return false;
    // A kernel reads an operand where it lies, or else from a pinned buffer, to which only the host's can be copied.
    std::array<bool, 2> is_on_host{};
    for (std::size_t index = 0; const std::byte* vector : {left, right}) {
        const auto found = memory::gpu::find_allocation(vector);
        is_on_host.at(index++) = !found;
        if (found && !is_in_reach(*found, vector))
            return false;
    }
    Staging staging(home->device);
    if (!has_kernels(staging.context()))
        return false;
    const Count most = is_on_host[0] || is_on_host[1] ? Staging::buffer_bytes : bytes;
    for (Count done = 0; done < bytes; done += most) {
        const Count piece = std::min(most, bytes - done);
        const auto operand = [&](int index, const std::byte* vector) {
            return device_address(is_on_host.at(index) ? std::memcpy(staging.buffer(index), vector + done, piece)
                                                       : vector + done);
        };
        CombineArguments given{operand(0, left),
                               operand(1, right),
                               device_address(result + done),
                               piece / info(element).size,
                               device_element(element).value(),
                               operation};
        staging.launch(kernels_in(staging.context()).combine, {blocks_for(given.count, most_blocks), 1},
                       threads_per_block, &given);
        staging.finish();
    }
    return true;
}

} // namespace tutti::datatype
