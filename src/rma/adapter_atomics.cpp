#include "rma/adapter_atomics.hpp"

namespace tutti::rma {
namespace {

using transport::Atomic;
using transport::Posted;

std::uint64_t word_at(const std::byte* place) {
    std::uint64_t word = 0;
    std::memcpy(&word, place, sizeof word);
    return word;
}

struct Exchange final : engine::Activity, transport::Completion {
    void completed(std::error_code given) override {
        error = given;
        finish();
    }

    std::error_code error;
};

} // namespace

bool is_of_one_word(const Update& update, transport::RemoteAddress word) {
    return word && update.bytes == sizeof(std::uint64_t) && word.address % update.bytes == 0 && update.is_one_element();
}

std::optional<Atomic> atomic_for(const Update& update) {
    void* const result = update.result.count > 0 ? update.result.data() : nullptr;
    const Operation operation = update.reduction.operation();
    if (operation == Operation::no_op)
        return Atomic{.kind = Atomic::Kind::read, .result = result};
    const std::uint64_t operand = word_at(update.operand.data());
    if (update.expected)
        return Atomic{Atomic::Kind::compare_and_swap, operand, word_at(update.expected), result};
    const datatype::Category category = info(update.reduction.type().signature().element).category;
    if (operation == Operation::sum &&
        (category == datatype::Category::signed_integer || category == datatype::Category::unsigned_integer))
        return Atomic{.kind = Atomic::Kind::add, .operand = operand, .result = result};
    return {};
}

engine::Task update_by_exchange(transport::Endpoint& endpoint, transport::RemoteAddress word, Update update,
                                bool& is_done) {
    // Only the last attempt has the result.
    const Buffer result = std::exchange(update.result, {});
    for (std::uint64_t guess = 0, found = 0; !is_done; guess = found) {
        std::uint64_t updated = guess;
        update.apply_piece(reinterpret_cast<std::byte*>(&updated), 0);
        const Atomic atomic{Atomic::Kind::compare_and_swap, updated, guess, &found};
        Exchange exchange;
        Posted answer = Posted::retry;
        co_await engine::until([&] {
            if (answer == Posted::retry && (answer = endpoint.atomic(atomic, word, exchange)) == Posted::pending)
                exchange.begin();
            return answer != Posted::retry;
        });
        if (answer == Posted::unsupported)
            break;
        co_await exchange;
        if (exchange.error)
            fail(ErrorClass::other, "an atomic operation has failed: {}", exchange.error.message());
        is_done = found == guess;
        if (is_done && result.count > 0)
            std::memcpy(result.data(), &found, sizeof found);
    }
}

} // namespace tutti::rma
