#include "datatype/gpu/pipeline.hpp"

#include <algorithm>
#include <cstring>

namespace tutti::datatype {
namespace {

using memory::gpu::Allocation;
using memory::gpu::Staging;
using Way = GpuCopier::Way;

/// Pinned memory needs no staging. That saves more than the question costs, unless the data is short.
bool try_copy_unstaged(const Allocation& allocation, Way way, Cursor& cursor, const std::byte* base,
                       std::span<const std::byte> packed) {
    constexpr Count shortest = 16 * kib;
    if (std::ssize(packed) < shortest || !cursor.type().is_one_run(unbounded))
        return false;
    const std::optional<Allocation> pinned = allocation.device.driver->find(packed.data());
    if (!pinned || !pinned->holds(packed.data(), std::ssize(packed)))
        return false;
    GpuCopier(allocation, way, cursor, base).copy(packed.data(), std::ssize(packed));
    return true;
}

} // namespace

GpuReader::GpuReader(const Allocation& allocation, Cursor& cursor, const std::byte* base, Count bytes)
    : copier_(allocation, Way::pack, cursor, base), unstarted_(bytes) {
    start_piece(0);
}

void GpuReader::start_piece(int buffer) {
    const Count bytes = lengths_.at(buffer) = std::min(unstarted_, Staging::buffer_bytes);
    unstarted_ -= bytes;
    if (bytes > 0)
        copier_.start(buffer, bytes);
}

std::span<const std::byte> GpuReader::next_piece() {
    const int buffer = std::exchange(next_, 1 - next_);
    start_piece(next_);
    if (lengths_.at(next_) > 0)
        copier_.staging().wait(buffer);
    else if (lengths_.at(buffer) > 0)
        copier_.staging().finish();
    return {copier_.staging().buffer(buffer), static_cast<std::size_t>(lengths_.at(buffer))};
}

void GpuWriter::append(std::span<const std::byte> packed) {
    while (!packed.empty()) {
        const Count bytes = std::min(std::ssize(packed), Staging::buffer_bytes - filled_);
        std::memcpy(copier_.staging().buffer(current_) + filled_, packed.data(), bytes);
        filled_ += bytes;
        packed = packed.subspan(bytes);
        if (filled_ == Staging::buffer_bytes) {
            copier_.start(current_, std::exchange(filled_, 0));
            current_ = 1 - current_;
            copier_.staging().wait(current_);
        }
    }
}

void GpuWriter::finish() {
    copier_.start(current_, std::exchange(filled_, 0));
    copier_.staging().finish();
}

bool try_pack_from_gpu(Cursor& cursor, const std::byte* base, std::span<std::byte> packed) {
    const auto allocation = find_gpu_memory(cursor.type(), base);
    if (!allocation || try_copy_unstaged(*allocation, Way::pack, cursor, base, packed))
        return allocation.has_value();
    for (GpuReader reader(*allocation, cursor, base, std::ssize(packed)); !packed.empty();) {
        const std::span piece = reader.next_piece();
        std::memcpy(packed.data(), piece.data(), piece.size());
        packed = packed.subspan(piece.size());
    }
    return true;
}

bool try_unpack_to_gpu(Cursor& cursor, std::byte* base, std::span<const std::byte> packed) {
    const auto allocation = find_gpu_memory(cursor.type(), base);
    if (!allocation || try_copy_unstaged(*allocation, Way::unpack, cursor, base, packed))
        return allocation.has_value();
    GpuWriter writer(*allocation, cursor, base);
    writer.append(packed);
    writer.finish();
    return true;
}

bool try_copy_between_gpus(const Buffer& from, const Buffer& to) {
    const bool packs = to.type->is_one_run(to.count);
    const Buffer& spread = packs ? from : to;
    const Buffer& packed = packs ? to : from;
    const auto spread_in = find_gpu_memory(*spread.type, spread.base);
    const auto packed_in = find_gpu_memory(*packed.type, packed.base);
    if (!packed.type->is_one_run(packed.count) || !spread_in || !packed_in || spread_in->device != packed_in->device ||
        !packed_in->holds(packed.data(), from.bytes()))
        return false;
    Cursor cursor(*spread.type, 0);
    GpuCopier copier(*spread_in, packs ? Way::pack : Way::unpack, cursor, spread.base);
    if (!copier.takes_device_memory(from.bytes()))
        return false;
    copier.copy(packed.data(), from.bytes());
    return true;
}

} // namespace tutti::datatype
