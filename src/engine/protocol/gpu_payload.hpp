#pragma once

#include "datatype/gpu/pipeline.hpp"
#include "engine/peer.hpp"
#include "memory/gpu/ipc.hpp"

// The ends of a rendezvous in GPU memory. A pipelined copy keeps the GPU copying while packets travel; where there is
// no staging to spare for that, each packet's piece is copied by itself.
namespace tutti::engine {

class GpuSource {
public:
    /// Null unless it can pipeline the payload, from byte `offset` on.
    static std::unique_ptr<GpuSource> try_make(const Payload& payload, Count offset);
    GpuSource(const memory::gpu::Allocation& allocation, const Payload& payload, Count offset)
        : cursor_(*payload.layout_, offset), reader_(allocation, cursor_, payload.base_, payload.size() - offset) {}

    static std::optional<memory::gpu::Export> try_export(const Payload& payload);

    /// As Peer::try_send_rest.
    bool try_send_rest(Peer& to, Header header);

private:
    datatype::Cursor cursor_;
    datatype::GpuReader reader_;
    Payload piece_;
    Count sent_of_piece_ = 0;
};

class GpuDestination {
public:
    /// Null unless it can pipeline the payload, from byte `offset` on.
    static std::unique_ptr<GpuDestination> try_make(const Payload& payload, Count offset);
    GpuDestination(const memory::gpu::Allocation& allocation, const Payload& payload, Count offset)
        : cursor_(*payload.layout_, offset), writer_(allocation, cursor_, payload.base_),
          room_(payload.size() - offset) {}

    /// Copies as much of a message of `bytes` as fits. False, with nothing done, if it cannot be reached.
    static bool try_import(const Payload& payload, ProcessName from, const memory::gpu::Export& source, Count bytes);

    /// The same for a message of this process's own.
    static bool try_copy(const Payload& from, const Payload& to);

    /// Drops what does not fit.
    void append(std::span<const std::byte> piece);
    void finish();

private:
    datatype::Cursor cursor_;
    datatype::GpuWriter writer_;
    Count room_;
};

} // namespace tutti::engine
