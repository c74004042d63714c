#include "datatype/gpu/copier.hpp"

#include "datatype/buffer.hpp"
#include "datatype/gpu/launch.hpp"

#include <algorithm>

namespace tutti::datatype {

using memory::gpu::Allocation;

std::optional<Allocation> find_gpu_memory(const Datatype& type, const std::byte* base) {
    const std::byte* lowest = displace(base, type.true_lower_bound());
    const std::optional<Allocation> found = memory::gpu::find_allocation(lowest);
    // A type of absolute addresses may join a header on the host to data on the GPU.
    return found || type.is_one_run(1) ? found : memory::gpu::find_allocation(displace(lowest, type.true_extent() - 1));
}

void GpuCopier::start(int buffer, Count bytes) {
    start(staging_.buffer(buffer), bytes, buffer);
    staging_.mark(buffer);
}

bool GpuCopier::takes_device_memory(Count bytes) const {
    const Datatype& type = cursor_.type();
    return type.is_one_run(divide_rounding_up(bytes, type.size())) || has_kernels(staging_.context());
}

void GpuCopier::copy(const std::byte* packed, Count bytes) {
    start(packed, bytes, 0);
    staging_.finish();
}

void GpuCopier::start(const std::byte* packed, Count bytes, int table) {
    const bool uses_kernel = !cursor_.type().is_one_run(unbounded) && has_kernels(staging_.context());
    table_ = uses_kernel ? reinterpret_cast<Rows*>(staging_.table(table)) : nullptr;
    for (Count done = 0; done < bytes;) {
        const Batch batch = cursor_.next(bytes - done);
        const Run whole{0, batch.size};
        auto here = reinterpret_cast<DeviceAddress>(packed + done);
        for (const Run& run : batch.runs.empty() ? std::span(&whole, 1) : batch.runs) {
            const auto there = reinterpret_cast<DeviceAddress>(displace(base_, batch.displacement + run.displacement));
            add(way_ == Way::pack ? Rows{here, batch.size, there, batch.stride, run.length, batch.count}
                                  : Rows{there, batch.stride, here, batch.size, run.length, batch.count});
            here += run.length;
        }
        done += batch.bytes();
    }
    flush_table();
}

void GpuCopier::add(Rows rows) {
    if (rows.to_stride == rows.width && rows.from_stride == rows.width)
        rows.width *= std::exchange(rows.height, 1);
    const DeviceAddress first = way_ == Way::pack ? rows.from : rows.to;
    const Count reach = (way_ == Way::pack ? rows.from_stride : rows.to_stride) * (rows.height - 1);
    const auto* lowest = reinterpret_cast<const void*>(first + std::min<Count>(reach, 0));
    if (!allocation_.holds(lowest, std::abs(reach) + rows.width)) {
        // Each row may be of another kind.
        for (Count row = 0; row < rows.height; ++row)
            start_by_driver({rows.to + row * rows.to_stride, 0, rows.from + row * rows.from_stride, 0, rows.width, 1});
    } else if (!table_) {
        start_by_driver(rows);
    } else {
        if ((entries_ + 1) * sizeof rows > memory::gpu::Staging::table_bytes) {
            flush_table();
            staging_.finish();
        }
        table_[entries_++] = rows;
    }
}

void GpuCopier::start_by_driver(const Rows& rows) {
    auto* to = reinterpret_cast<std::byte*>(rows.to);
    const auto* from = reinterpret_cast<const std::byte*>(rows.from);
    const auto is_pitch = [&](Count stride) { return stride >= rows.width && stride <= INT32_MAX; };
    if (rows.height > 1 && is_pitch(rows.to_stride) && is_pitch(rows.from_stride))
        return staging_.copy({to, rows.to_stride, from, rows.from_stride, rows.width, rows.height});
    for (Count row = 0; row < rows.height; ++row)
        staging_.copy(displace(to, row * rows.to_stride), displace(from, row * rows.from_stride), rows.width);
}

void GpuCopier::flush_table() {
    const std::span table(table_, std::exchange(entries_, 0));
    if (table.size() == 1 && table.front().height == 1)
        start_by_driver(table.front());
    else if (!table.empty())
        launch_copies(staging_, table);
}

} // namespace tutti::datatype
