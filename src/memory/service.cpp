#include "memory/service.hpp"

#include "bootstrap/job.hpp"
#include "datatype/serial.hpp"
#include "engine/wait.hpp"

namespace tutti::memory {
namespace {

using datatype::raw_bytes;
using engine::Task;

/// More than any address space, and little enough to round up.
constexpr Count most_bytes = Count{1} << 60;

bool suits_verb(const Order& order) {
    if (order.verb == Verb::compare_and_swap)
        return order.operation == Operation::replace && order.bytes <= OrderMessage::capacity / 2;
    return order.verb != Verb::put || order.operation == Operation::replace;
}

/// Uninitialised bytes, which need no allocation if they are few.
class Bytes {
public:
    explicit Bytes(Count size) : size_(size) {
        if (size > std::ssize(few_))
            many_ = std::make_unique_for_overwrite<std::byte[]>(size);
    }

    Buffer buffer() { return raw_bytes(many_ ? many_.get() : few_.data(), size_); }

private:
    Count size_;
    std::array<std::byte, 64> few_;
    std::unique_ptr<std::byte[]> many_;
};

} // namespace

Service::Service(const Home& home, engine::Lane& origin, int origin_rank)
    : home_(home), origin_(origin), origin_rank_(origin_rank) {
    routine_.start(serve(), engine::Runner::any_thread);
}

Service::~Service() {
    stopping_ = true;
    receive_.cancel();
    engine::wait(routine_);
}

Task Service::serve() {
    try {
        while (!stopping_) {
            receive_.start(origin_, tag::order, {&message_, sizeof message_});
            co_await receive_;
            if (receive_.is_cancelled())
                break;
            check_order();
            // GCC 12 miscompiles co_await on a conditional expression.
            if (message_.order.verb >= Verb::lock_shared)
                co_await change_lock();
            else if (try_access_at_once())
                co_await send_;
            else
                co_await access();
        }
    } catch (const std::exception& error) {
        if (origin_.context.is_revoked())
            co_return;
        // No call of this process could report it, and the origin would wait for ever.
        bootstrap::Job::current().abort(
            1, fmt::format("cannot carry out a one-sided operation of rank {}: {}", origin_rank_, error.what()));
    }
}

void Service::check_order() const {
    const Order& order = message_.order;
    const bool is_sound = order.verb <= Verb::unlock && order.operation <= Operation::no_op &&
                          static_cast<std::size_t>(order.element) < datatype::element_count && order.bytes >= 0 &&
                          order.bytes <= most_bytes && suits_verb(order);
    if (!is_sound || receive_.envelope().bytes != message_.length())
        fail(ErrorClass::intern, "its message is malformed");
}

Task Service::change_lock() {
    EpochLock& lock = home_.locks.own->epoch;
    if (held_ != LockMode::none)
        home_.locks.release(lock, std::exchange(held_, LockMode::none));
    if (message_.order.verb != Verb::unlock) {
        held_ = message_.order.verb == Verb::lock ? LockMode::exclusive : LockMode::shared;
        LockRequest request(home_.locks, lock, held_, message_.order.nesting);
        while (!request.try_acquire()) {
            co_await engine::until([&] { return request.may_succeed() || origin_.context.is_revoked(); });
            origin_.context.require_unrevoked();
        }
    }
    co_await reply();
}

/// The quick way, for a run that is read, written from the order itself, or updated as one word. Only the reply may
/// remain to be waited for. False if it is not that simple, and nothing has been done.
bool Service::try_access_at_once() {
    const Order& order = message_.order;
    const Datatype& type = type_of(order.element);
    Count end = 0;
    if (order.type_bytes > 0 || !message_.holds_operand() || !type.is_contiguous(2) ||
        __builtin_add_overflow(order.offset, order.bytes, &end) || !home_.ranges.cover(order.offset, end))
        return false;
    std::byte* target = datatype::displace(home_.base, order.offset);
    if (order.verb == Verb::get) {
        reply({target, order.bytes});
    } else if (order.verb == Verb::put) {
        transfer(message_.operand.data(), target, order.bytes);
        reply();
    } else {
        if (order.bytes != type.size() || order.bytes > std::ssize(old_))
            return false;
        const Update update =
            update_for(type, {}, raw_bytes(old_.data(), order.verb == Verb::update ? 0 : order.bytes));
        if (!home_.locks.own->update.try_acquire(home_.rank))
            return false;
        update.apply_piece_atomically(target, 0);
        home_.locks.own->update.release();
        reply({old_.data(), update.result.count});
    }
    return true;
}

inline Update Service::update_for(const Datatype& type, const Buffer& long_operand, const Buffer& old) {
    const Order& order = message_.order;
    const Buffer operand = message_.holds_operand() ? raw_bytes(message_.operand.data(),
                                                                order.operation == Operation::no_op ? 0 : order.bytes)
                                                    : long_operand;
    return {{order.operation, type},
            order.bytes,
            operand,
            old,
            order.verb == Verb::compare_and_swap ? &message_.operand[order.bytes] : nullptr};
}

Task Service::access() {
    const Order& order = message_.order;
    Ref<const Datatype> type = &type_of(order.element);
    if (order.type_bytes > 0) {
        Bytes serialised(order.type_bytes);
        co_await receive_attachment(serialised.buffer());
        type = datatype::deserialise(
            std::span(serialised.buffer().data(), std::min<Count>(order.type_bytes, receive_.envelope().bytes)));
    }
    if (type->size() == 0 || type->size() > most_bytes)
        fail(ErrorClass::intern, "its type has {} bytes", type->size());

    const Count count = order.bytes == type->size() ? 1 : divide_rounding_up(order.bytes, type->size());
    const Place place{home_.rank, order.offset, count, type.get()};
    const Buffer target = place.at(home_.base);
    if (!home_.ranges.cover(place)) {
        if (!message_.holds_operand())
            co_await receive_attachment({});
        co_await reply({}, Verdict::refused);
    } else if (order.verb == Verb::get) {
        co_await reply(target);
    } else if (order.verb == Verb::put) {
        if (message_.holds_operand())
            transfer(raw_bytes(message_.operand.data(), order.bytes), target);
        else
            co_await receive_attachment(target);
        co_await reply();
    } else {
        co_await update(target);
    }
}

Task Service::update(Buffer target) {
    const Order& order = message_.order;
    // Only a get may name a byte twice, so the window's size bounds the time and memory that an update takes.
    const datatype::Range reach = target.type->reach(target.count);
    if (order.bytes > reach.high - reach.low || order.bytes % info(target.type->signature().element).size != 0)
        fail(ErrorClass::type, "its target type overlaps itself, or its data ends inside an element");
    Bytes old(order.verb == Verb::update ? 0 : order.bytes);
    Bytes long_operand(message_.holds_operand() ? 0 : order.bytes);
    const Update update = update_for(*target.type, long_operand.buffer(), old.buffer());
    if (!message_.holds_operand())
        co_await receive_attachment(update.operand);

    UpdateLock& lock = home_.locks.own->update;
    for (Count done = 0; done < update.bytes;) {
        while (!lock.try_acquire(home_.rank)) {
            origin_.context.require_unrevoked();
            co_await engine::until([&] { return lock.holder() == UpdateLock::nobody || origin_.context.is_revoked(); });
        }
        done = update.apply_piece_atomically(target.base, done);
        lock.release();
    }
    co_await reply(update.result);
}

Task Service::receive_attachment(engine::Payload payload) {
    receive_.start(origin_, tag::attachment, payload);
    co_await receive_;
    origin_.context.require_unrevoked();
}

engine::Activity& Service::reply(const engine::Payload& payload, Verdict verdict) {
    const auto digest = static_cast<std::uint16_t>(verdict);
    if (!engine::try_send_at_once(origin_, tag::reply, payload, digest))
        send_.start(origin_, tag::reply, payload, engine::SendMode::standard, digest);
    return send_;
}

} // namespace tutti::memory
