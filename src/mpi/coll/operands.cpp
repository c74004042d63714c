// Reductions of vectors on GPUs. Each is copied to the host whole, which needs no word with the other members, unless
// all agree to leave theirs where they are.
#include "mpi/coll/operands.hpp"

#include "coll/tasks.hpp"
#include "coll/workspace.hpp"
#include "datatype/gpu/copier.hpp"
#include "datatype/gpu/launch.hpp"

namespace tutti::mpi {
namespace {

using datatype::Buffer;

/// Room on the host for a vector, pinned if that can be had and is of use.
class HostVector {
public:
    HostVector(const Buffer& on_gpu, const datatype::Datatype& host_type) : buffer_{nullptr, on_gpu.count, &host_type} {
        constexpr Count shortest_pinned = 16 * kib;
        if (on_gpu.bytes() >= shortest_pinned && host_type.is_contiguous(datatype::unbounded) &&
            host_type.true_lower_bound() == 0)
            if (const auto found = datatype::find_gpu_memory(host_type, on_gpu.base))
                buffer_.base = pinned_.emplace(found->device, memory::gpu::Kind::pinned, on_gpu.bytes()).data();
        if (!buffer_.base)
            buffer_ = pageable_.emplace(on_gpu.count, host_type)[0];
    }

    const Buffer& buffer() const { return buffer_; }

private:
    Buffer buffer_;
    std::optional<memory::gpu::Block> pinned_;
    std::optional<coll::Workspace> pageable_;
};

engine::Task reduce_on_host(const coll::Team& team, const Operands& given, const Operands::Start& algorithm) {
    Operands on_host = given;
    std::optional<HostVector> sent;
    std::optional<HostVector> received;
    if (given.send.type->is_on_gpu()) {
        on_host.send = sent.emplace(given.send, given.reduction.type()).buffer();
        datatype::copy(given.send, on_host.send);
    }
    if (!given.receive.type->is_on_gpu()) {
        co_await algorithm(on_host);
        co_return;
    }
    // Within one group, every algorithm can work in place.
    on_host.receive = sent && !team.is_split() ? on_host.send.slice(0, given.receive.count)
                                               : received.emplace(given.receive, given.reduction.type()).buffer();
    co_await algorithm(on_host);
    datatype::copy(on_host.receive, given.receive);
}

/// The GPU that holds this member's vectors, if it has a kernel for them.
std::optional<memory::gpu::Device> device_for(const Operands& given) {
    const datatype::Datatype& type = given.reduction.type();
    const auto found = datatype::find_gpu_memory(type, given.send.base);
    if (!found || (given.receive.count > 0 && !given.receive.type->is_on_gpu()) ||
        !datatype::has_kernels(memory::gpu::Context(found->device)))
        return {};
    return found->device;
}

} // namespace

engine::Task Operands::start_with_gpus(coll::Team& team, Start algorithm) const {
    if (may_use_kernels() && !team.is_split() && datatype::suits_kernel(reduction.operation(), reduction.type())) {
        const std::optional<memory::gpu::Device> device = device_for(*this);
        std::uint8_t can_all = device.has_value();
        const datatype::Reduction every(datatype::Operation::band, datatype::byte_type());
        co_await coll::allreduce(team, nullptr, datatype::raw_bytes(&can_all, 1), every);
        if (can_all && device) {
            Operands on_gpu = *this;
            on_gpu.reduction.allow_gpu_memory(&*device);
            on_gpu.send.type = on_gpu.receive.type = &on_gpu.reduction.type();
            co_await algorithm(on_gpu);
            co_return;
        }
    }
    co_await reduce_on_host(team, *this, algorithm);
}

} // namespace tutti::mpi
