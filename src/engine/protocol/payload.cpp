#include "engine/protocol/payload.hpp"

#include "engine/progress/call.hpp"
#include "engine/runtime.hpp"
#include "memory/gpu/driver.hpp"

namespace tutti::engine {

[[gnu::cold, gnu::noinline]] void end_job_for(const std::exception& error) {
    const Call* call = Call::current();
    current_runtime().job().abort(1, fmt::format("{}: {}", call ? call->name() : "between calls", error.what()));
}

std::byte* Payload::device_data() const {
    if (!is_on_gpu() || !layout_->is_one_run(size_ / layout_->size()))
        return nullptr;
    std::byte* const data = datatype::displace(base_, layout_->true_lower_bound());
    const auto found = or_end_job([&] { return memory::gpu::find_allocation(data); });
    return found && found->kind == memory::gpu::Kind::device && found->holds(data, size_) ? data : nullptr;
}

[[gnu::noinline]] void Payload::read_scattered(Count offset, std::span<std::byte> out) const noexcept {
    or_end_job([&] { datatype::pack(*layout_, base_, offset, out); });
}

[[gnu::noinline]] void Payload::export_scattered(Count offset, std::span<std::byte> out) const noexcept {
    or_end_job([&] { datatype::pack_for_other_core(*layout_, base_, offset, out); });
}

[[gnu::noinline]] void Payload::write_scattered(Count offset, std::span<const std::byte> in) const noexcept {
    or_end_job([&] { datatype::unpack(*layout_, base_, offset, in); });
}

} // namespace tutti::engine
