#include "engine/protocol/gpu_payload.hpp"

#include <algorithm>

namespace tutti::engine {
namespace {

template <typename End>
std::unique_ptr<End> try_make_end(const Payload& payload, Count offset, const datatype::Datatype* type,
                                  const std::byte* base) {
    if (!payload.is_on_gpu() || offset >= payload.size() || !memory::gpu::Staging::has_spare())
        return nullptr;
    try {
        const auto allocation = datatype::find_gpu_memory(*type, base);
        return allocation ? std::make_unique<End>(*allocation, payload, offset) : nullptr;
    } catch (const Error&) {
        // No more memory can be pinned, or else the copy of the first piece fails too, and says why.
        return nullptr;
    }
}

} // namespace

std::unique_ptr<GpuSource> GpuSource::try_make(const Payload& payload, Count offset) {
    return try_make_end<GpuSource>(payload, offset, payload.layout_, payload.base_);
}

std::optional<memory::gpu::Export> GpuSource::try_export(const Payload& payload) {
    const std::byte* data = payload.device_data();
    return data ? or_end_job([&] { return memory::gpu::try_export(std::span(data, payload.size())); }) : std::nullopt;
}

bool GpuSource::try_send_rest(Peer& to, Header header) {
    while (piece_.size() == 0 || to.try_send_rest(header, piece_, sent_of_piece_)) {
        const std::span next = or_end_job([&] { return reader_.next_piece(); });
        if (next.empty())
            return true;
        piece_ = {next.data(), std::ssize(next)};
        sent_of_piece_ = 0;
    }
    return false;
}

std::unique_ptr<GpuDestination> GpuDestination::try_make(const Payload& payload, Count offset) {
    return try_make_end<GpuDestination>(payload, offset, payload.layout_, payload.base_);
}

bool GpuDestination::try_import(const Payload& payload, ProcessName from, const memory::gpu::Export& source,
                                Count bytes) {
    if (!payload.is_on_gpu() || source.offset < 0 || source.allocation_bytes < bytes ||
        source.offset > source.allocation_bytes - bytes)
        fail(ErrorClass::intern, "rank {} has exported memory that does not suit its message", from.rank);
    return or_end_job([&] {
        const auto home = datatype::find_gpu_memory(*payload.layout_, payload.base_);
        if (!home)
            return false;
        const Count fitting = std::min(bytes, payload.size());
        datatype::Cursor cursor(*payload.layout_, 0);
        datatype::GpuCopier copier(*home, datatype::GpuCopier::Way::unpack, cursor, payload.base_);
        const auto packed =
            copier.takes_device_memory(fitting) ? memory::gpu::try_import(home->device, from, source) : nullptr;
        if (packed)
            copier.copy(packed.get(), fitting);
        return packed != nullptr;
    });
}

bool GpuDestination::try_copy(const Payload& from, const Payload& to) {
    const auto buffer_of = [](const Payload& payload) {
        return datatype::Buffer{payload.base_, payload.size() / payload.layout_->size(), payload.layout_};
    };
    return from.size() <= to.size() &&
           or_end_job([&] { return datatype::try_copy_between_gpus(buffer_of(from), buffer_of(to)); });
}

void GpuDestination::append(std::span<const std::byte> piece) {
    const Count bytes = std::min(std::ssize(piece), room_);
    or_end_job([&] { writer_.append(piece.first(bytes)); });
    room_ -= bytes;
}

void GpuDestination::finish() {
    or_end_job([&] { writer_.finish(); });
}

} // namespace tutti::engine
