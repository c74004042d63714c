#pragma once

#include "base/settings.hpp"
#include "coll/team.hpp"
#include "datatype/reduction.hpp"
#include "engine/progress/task.hpp"

#include <functional>

namespace tutti::mpi {

/// What the reductions share. In place, `send` is `receive`. The reduction keeps the type alive.
struct Operands {
    using Start = std::function<engine::Task(const Operands&)>;

    /// A shorter vector is reduced sooner on the host.
    static constexpr Count fewest_for_kernels = 32 * kib;

    coll::CallSignature signature(coll::Collective collective, int root = coll::CallSignature::unknown) const {
        return {collective, send.bytes(), root, reduction.operation()};
    }

    /// Finds out where the vectors lie. Throws if that is a GPU that cannot be used.
    [[gnu::always_inline]] void classify() {
        if (!os::may_have_new_libraries() && send.count < fewest_for_kernels) [[likely]]
            return;
        send = datatype::classified(send.base, send.count, *send.type);
        receive = datatype::classified(receive.base, receive.count, *receive.type);
        may_involve_gpus = send.type->is_on_gpu() || receive.type->is_on_gpu() || may_use_kernels();
    }

    /// Gives `algorithm` operands that it can take, and is over once the result has reached `receive`.
    template <typename Algorithm>
    engine::Task start(coll::Team& team, Algorithm algorithm) const {
        return may_involve_gpus ? start_with_gpus(team, algorithm) : algorithm(*this);
    }

    datatype::Buffer send;
    datatype::Buffer receive;
    datatype::Reduction reduction;
    /// If not, an algorithm can take them as they are.
    bool may_involve_gpus = false;

private:
    /// The same in every member.
    [[gnu::always_inline]] bool may_use_kernels() const {
        return send.count >= fewest_for_kernels && settings().gpu_kernels;
    }
    engine::Task start_with_gpus(coll::Team& team, Start algorithm) const;
};

} // namespace tutti::mpi
