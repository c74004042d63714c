#include "conversions.hpp"

#include <array>
#include <cstring>

namespace tutti::c_api {
namespace {

using registry::Action;
using registry::Type;
using registry::Value;

static_assert(TUTTI_JOB == registry::whole_job && TUTTI_ANY_RANK == registry::any_rank);
static_assert(TUTTI_INTEGER == static_cast<int>(Type::integer) && TUTTI_BYTES == static_cast<int>(Type::bytes));

/// In the order of tutti_action.
constexpr std::array actions{Action::put,  Action::create, Action::add,       Action::get,    Action::erase,
                             Action::list, Action::clean,  Action::subscribe, Action::trigger};

Value value_from_c(const tutti_value& value) {
    if (value.type == TUTTI_INTEGER)
        return Value::of_integer(value.integer);
    if (value.type == TUTTI_REAL)
        return Value::of_real(value.real);
    if (value.type == TUTTI_TEXT && value.text)
        return {Type::text, value.text};
    if (value.type != TUTTI_BYTES || (!value.bytes && value.size > 0))
        fail(ErrorClass::arg, "the value has no known type, or its pointer is null");
    // The replica would refuse it too, but only after it had been copied and sent.
    if (const Count limit = registry::Limits().value_bytes; std::cmp_greater(value.size, limit))
        fail(ErrorClass::quota, "a value of {} bytes is past the limit of {}", value.size, limit);
    return {Type::bytes, std::string(std::string_view(static_cast<const char*>(value.bytes), value.size))};
}

/// Bytes are aligned as malloc would have, so that the caller can read them in place.
std::size_t room_for(const std::string& text) {
    return static_cast<std::size_t>(round_up(std::ssize(text) + 1, alignof(std::max_align_t)));
}

const char* store(char*& next, const std::string& text) {
    std::memcpy(next, text.c_str(), text.size() + 1);
    return std::exchange(next, next + room_for(text));
}

tutti_value value_to_c(const Value& value, char*& next) {
    tutti_value converted{static_cast<tutti_type>(value.type)};
    if (value.type == Type::integer) {
        converted.integer = value.integer();
    } else if (value.type == Type::real) {
        converted.real = value.real();
    } else if (value.type != Type::none) {
        converted.bytes = converted.text = store(next, value.data);
        converted.size = value.data.size();
    }
    return converted;
}

} // namespace

registry::Operation from_c(const tutti_operation& operation) {
    if (static_cast<std::size_t>(operation.action) >= actions.size())
        fail(ErrorClass::arg, "{} is not a tutti_action", static_cast<int>(operation.action));
    const Action action = actions[operation.action];
    return {action,
            {{operation.owner.job, operation.owner.rank}, operation.key ? operation.key : ""},
            registry::takes_value(action) ? value_from_c(operation.value) : Value()};
}

OwnedEntries to_c(const registry::Entries& entries) {
    if (entries.empty())
        return {};
    static_assert(sizeof(tutti_entry) % alignof(std::max_align_t) == 0);
    std::size_t size = entries.size() * sizeof(tutti_entry);
    for (const auto& [key, value] : entries)
        size += room_for(key.name) + room_for(value.data);
    OwnedEntries block(static_cast<tutti_entry*>(std::malloc(size)));
    if (!block)
        fail(ErrorClass::no_mem, "cannot allocate {} bytes for the result", size);
    char* next = reinterpret_cast<char*>(block.get() + entries.size());
    for (tutti_entry* entry = block.get(); const auto& [key, value] : entries)
        *entry++ = {{key.owner.job, key.owner.rank}, store(next, key.name), value_to_c(value, next)};
    return block;
}

int to_c(ErrorClass error_class) {
    switch (error_class) {
    case ErrorClass::arg:
        return TUTTI_ERR_ARGUMENT;
    case ErrorClass::name:
        return TUTTI_ERR_NOT_FOUND;
    case ErrorClass::service:
        return TUTTI_ERR_EXISTS;
    case ErrorClass::type:
        return TUTTI_ERR_TYPE;
    case ErrorClass::quota:
        return TUTTI_ERR_LIMIT;
    case ErrorClass::pending:
        return TUTTI_ERR_TIMEOUT;
    case ErrorClass::proc_aborted:
        return TUTTI_ERR_ENDED;
    default:
        return TUTTI_ERR_OTHER;
    }
}

} // namespace tutti::c_api
