#include "rma/origin.hpp"

namespace tutti::rma {
namespace {

/// The part of a place that holds `bytes`, if it and the local buffer are each one run.
std::optional<Run> run_of(const Place& place, const Buffer& local, Count bytes) {
    if (bytes == 0 || !local.is_contiguous() || !place.type->is_contiguous(place.count))
        return {};
    return Run{place.rank, place.offset + place.type->true_lower_bound(), bytes};
}

std::uint64_t word_at(const std::byte* word, Count bytes) {
    std::uint32_t narrow = 0;
    std::uint64_t wide = 0;
    std::memcpy(bytes == 4 ? static_cast<void*>(&narrow) : &wide, word, bytes);
    return wide + narrow;
}

transport::Atomic atomic_of(const Update& update) {
    transport::Atomic atomic{update.reduction.operation(), update.bytes};
    if (update.operand.count > 0)
        atomic.operand = word_at(update.operand.data(), update.bytes);
    if (update.expected)
        atomic.expected = word_at(update.expected, update.bytes);
    if (update.result.count > 0)
        atomic.result = update.result.data();
    return atomic;
}

} // namespace

void Origin::put(const Buffer& from, const Place& to, Completion* completion) {
    const std::optional<Run> run = goes_natively(from.bytes()) ? run_of(to, from, from.bytes()) : std::nullopt;
    if (!run || !native_.try_put(from.data(), *run, completion))
        emulated_.put(from, to, completion);
}

void Origin::get(const Buffer& to, const Place& from, Completion* completion) {
    const std::optional<Run> run = goes_natively(from.bytes()) ? run_of(from, to, from.bytes()) : std::nullopt;
    if (!run || !native_.try_get(to.data(), *run, completion))
        emulated_.get(to, from, completion);
}

void Origin::put(const void* from, const Run& to) {
    if (!goes_natively(to.bytes) || !native_.try_put(from, to, nullptr))
        emulated_.put(from, to);
}

void Origin::get(void* to, const Run& from) {
    if (!goes_natively(from.bytes) || !native_.try_get(to, from, nullptr))
        emulated_.get(to, from);
}

/// Updates keep their order, so one way is flushed before the other is taken.
void Origin::update(const Update& update, const Place& at, Completion* completion) {
    if (uses_atomics_) [[unlikely]] {
        if (emulated_.is_flushed() && at.offset % update.bytes == 0 &&
            native_.try_atomic(atomic_of(update), at.offset, completion))
            return;
        flush_native();
    }
    emulated_.update(update, at, completion);
}

void Origin::unlock() {
    flush_native();
    emulated_.unlock();
}

void Origin::flush_native() {
    native_.start_flush();
    native_.wait();
}

void Origin::flush() {
    flush_native();
    emulated_.flush();
}

void Origin::flush_locally() const {
    native_.wait();
    emulated_.flush_locally();
}

void Origin::wait_for_end() const {
    native_.wait();
    emulated_.wait_for_end();
}

} // namespace tutti::rma
