#include "rma/origin.hpp"

#include "engine/channel.hpp"
#include "engine/progress/wait.hpp"
#include "rma/adapter_atomics.hpp"

namespace tutti::rma {
namespace {

/// The part of a place that holds `bytes`, if it and the local buffer are each one run.
std::optional<Run> run_of(const Place& place, const Buffer& local, Count bytes) {
    if (bytes == 0 || !local.is_contiguous() || !place.type->is_contiguous(place.count))
        return {};
    return Run{place.rank, place.offset + place.type->true_lower_bound(), bytes};
}

} // namespace

Origin::Origin(engine::MatchQueues& queues, const std::vector<Exposure>& exposures, Count& refusals, Updates updates)
    : context_(queues.context), native_(queues.peer,
                                        updates == Updates::words_by_adapter && queues.peer.channel().network()
                                            ? queues.peer.channel().network()->endpoint_to(queues.peer.name())
                                            : queues.peer.endpoint(),
                                        exposures),
      emulated_(queues, refusals), updates_(updates),
      has_claims_(queues.peer.is_on_network() && !exposures.empty() && exposures.front().epoch_claims) {}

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

void Origin::update(const Update& update, const Place& at, Completion* completion) {
    if ((updates_ != Updates::words_by_adapter && !has_claims_) || !try_update_by_adapter(update, at, completion))
        emulated_.update(update, at, completion);
}

void Origin::fetch_and_update(Operation operation, const Datatype& type, const void* operand, void* result,
                              const Run& at) {
    if (!has_claims_)
        return emulated_.fetch_and_update(operation, type.signature().element, operand, result, at);
    update({{operation, type},
            at.bytes,
            {datatype::displace(operand, 0), 1, &type},
            {datatype::displace(result, 0), 1, &type}},
           {at.rank, at.offset, 1, &type}, nullptr);
}

bool Origin::try_update_by_adapter(const Update& update, const Place& at, Completion* completion) {
    const transport::RemoteAddress word =
        address_in(native_.exposures(), &Exposure::for_atomics, at.offset, update.bytes);
    if (!is_of_one_word(update, word) || context_.is_revoked())
        return false;
    const std::optional<transport::Atomic> atomic = atomic_for(update);
    if (updates_ == Updates::words_by_adapter) {
        bool is_done = atomic && native_.try_atomic(*atomic, word, completion);
        if (!atomic && native_.adapter().capabilities().has_atomics)
            engine::run(update_by_exchange(native_.adapter(), word, update, is_done));
        return is_done;
    }

    // The lock must not stay claimed while the program computes, so this waits, which only a call that fetches is
    // worth. Updates keep their order, so none may be on its way as a message.
    const transport::RemoteAddress claims = native_.exposures().front().update_claims;
    if (!atomic || !atomic->result || !emulated_.is_flushed() || !native_.try_claim(claims, LockMode::shared))
        return false;
    Completion done;
    native_.try_atomic(*atomic, word, &done);
    engine::wait(done);
    native_.release(claims, LockMode::shared);
    context_.require_unrevoked();
    return true;
}

void Origin::lock(LockMode mode, Nesting nesting) {
    if (has_claims_) {
        is_claiming_ = true;
        const bool is_held = native_.try_claim(native_.exposures().front().epoch_claims, mode);
        is_claiming_ = false;
        engine::wake_own_threads();
        if (is_held) {
            claimed_ = mode;
            return;
        }
    }
    emulated_.lock(mode, nesting);
}

void Origin::await_claim() const {
    if (is_claiming_)
        engine::wait_until([&] { return !is_claiming_; });
}

void Origin::unlock() {
    flush_native();
    if (claimed_ == LockMode::none)
        return emulated_.unlock();
    emulated_.flush();
    native_.release(native_.exposures().front().epoch_claims, std::exchange(claimed_, LockMode::none));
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
