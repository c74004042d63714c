#include "datatype/constructors.hpp"

#include <algorithm>
#include <vector>

namespace tutti::datatype {
namespace {

DatatypeRef marker(Range Bounds::*kind) {
    Bounds bounds;
    bounds.*kind = {0, 0};
    return make_ref<Datatype>(Layout{}, Signature{}, bounds);
}

/// The cells of one axis that are selected: blocks of `length` from `first` on, each `period` after the last.
struct Selection {
    Count size;
    Count first;
    Count length;
    Count period;
};

DatatypeRef select(const Selection& axis, const Datatype& cell) {
    const Count whole_extent = checked_multiply(axis.size, cell.extent());
    Builder builder;
    if (axis.first < axis.size && axis.length > 0) {
        const Count whole_blocks = (axis.size - axis.first - 1) / axis.period;
        const Count last = axis.first + whole_blocks * axis.period;
        if (whole_blocks > 0)
            builder.append(axis.first * cell.extent(), whole_blocks, axis.period * cell.extent(),
                           *contiguous(axis.length, cell));
        // The array's edge may cut the last block short.
        builder.append(last * cell.extent(), std::min(axis.length, axis.size - last), cell);
    }
    return resized(*std::move(builder).finish(), 0, whole_extent);
}

DatatypeRef select(std::vector<Selection> axes, Order order, const Datatype& type) {
    if (axes.empty())
        fail(ErrorClass::arg, "an array needs at least one dimension");
    if (order == Order::c)
        std::reverse(axes.begin(), axes.end());
    DatatypeRef selected = &type;
    for (const Selection& axis : axes)
        selected = select(axis, *selected);
    return selected;
}

Count block_length(const DarrayAxis& axis, std::size_t dimension) {
    if (axis.distribution == Distribution::none)
        return axis.size;
    if (axis.block && *axis.block < 1)
        fail(ErrorClass::arg, "the block length of dimension {} is {}, and must be positive", dimension, *axis.block);
    if (axis.distribution == Distribution::cyclic)
        return axis.block.value_or(1);
    const Count least = (axis.size - 1) / axis.processes + 1;
    if (axis.block && *axis.block < least)
        fail(ErrorClass::arg, "{} blocks of {} do not cover the {} cells of dimension {}", axis.processes, *axis.block,
             axis.size, dimension);
    return axis.block.value_or(least);
}

void check_grid(Count size, Count rank, std::span<const DarrayAxis> axes) {
    Count processes = 1;
    for (const DarrayAxis& axis : axes) {
        if (axis.size < 1 || axis.processes < 1)
            fail(ErrorClass::arg, "dimension {} has {} cells and {} processes, and both must be positive",
                 &axis - axes.data(), axis.size, axis.processes);
        processes = checked_multiply(processes, axis.processes);
    }
    if (processes != size)
        fail(ErrorClass::arg, "the grid has {} processes, but size is {}", processes, size);
    if (rank < 0 || rank >= size)
        fail(ErrorClass::rank, "rank {} is not one of the grid's {} processes", rank, size);
}

} // namespace

void Builder::append(Count displacement, Count count, Count stride, const Datatype& type) {
    // These checks come first: the layout and the signature rely on them for their own arithmetic.
    const Count bytes = checked_multiply(count, type.size());
    size_ = checked_add(size_, bytes);
    bounds_.include(type.bounds(), displacement, count, stride);
    static_cast<void>(bounds_.true_extent());
    if (bytes == 0)
        return;
    signature_.append(type.signature(), count);
    Layout block = count == 1                ? type.layout()
                   : stride == type.extent() ? type.tiling()
                                             : tile(type.layout().loop, stride);
    block.loop.displacement += displacement;
    block.loop.count = bytes / block.loop.size;
    layout_.append(block.loop);
}

DatatypeRef Builder::finish() && {
    return make_ref<Datatype>(std::move(layout_).finish(), std::move(signature_).finish(), bounds_);
}

DatatypeRef contiguous(Count count, const Datatype& type) {
    Builder builder;
    builder.append(0, count, type);
    return std::move(builder).finish();
}

DatatypeRef strided(Count count, Count length, Count stride, const Datatype& type) {
    Builder builder;
    if (count > 0 && length > 0)
        builder.append(0, count, stride, *contiguous(length, type));
    return std::move(builder).finish();
}

DatatypeRef resized(const Datatype& type, Count lower_bound, Count extent) {
    Bounds bounds = type.bounds();
    bounds.mark(lower_bound, extent);
    return make_ref<Datatype>(type.layout(), type.signature(), bounds);
}

DatatypeRef lower_marker() {
    return marker(&Bounds::lower_markers);
}

DatatypeRef upper_marker() {
    return marker(&Bounds::upper_markers);
}

DatatypeRef subarray(std::span<const SubarrayAxis> axes, Order order, const Datatype& type) {
    std::vector<Selection> selections;
    for (const SubarrayAxis& axis : axes) {
        // The standard wants sizes of at least 1, but programs pass 0 for a process that holds nothing.
        if (axis.size < 0 || axis.subsize < 0 || axis.start < 0 || axis.subsize > axis.size - axis.start)
            fail(ErrorClass::arg, "{} cells from {} on do not lie within the {} of dimension {}", axis.subsize,
                 axis.start, axis.size, selections.size());
        selections.push_back({axis.size, axis.start, axis.subsize, unbounded});
    }
    return select(std::move(selections), order, type);
}

DatatypeRef darray(Count size, Count rank, std::span<const DarrayAxis> axes, Order order, const Datatype& type) {
    check_grid(size, rank, axes);
    std::vector<Selection> selections;
    for (const DarrayAxis& axis : axes) {
        // The grid of processes is in row-major order, whatever the array's.
        size /= axis.processes;
        const Count coordinate = rank / size % axis.processes;
        const Count length = std::min(block_length(axis, selections.size()), axis.size);
        const Count period = checked_multiply(axis.processes, length);
        selections.push_back({axis.size, coordinate * length, length, period});
    }
    return select(std::move(selections), order, type);
}

} // namespace tutti::datatype
