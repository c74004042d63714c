#include "registry/operation.hpp"

#include "base/wire.hpp"

#include <bit>

namespace tutti::registry {

Value Value::of_integer(std::int64_t number) {
    return {Type::integer, wire::encode(number)};
}

Value Value::of_real(double number) {
    return {Type::real, wire::encode(std::bit_cast<std::uint64_t>(number))};
}

std::int64_t Value::integer() const {
    if (type != Type::integer)
        fail(ErrorClass::type, "the value is not an integer");
    return wire::decode<std::int64_t>(data);
}

double Value::real() const {
    if (type != Type::real)
        fail(ErrorClass::type, "the value is not a real number");
    return std::bit_cast<double>(wire::decode<std::uint64_t>(data));
}

std::string describe(ProcessName owner) {
    return owner.rank < 0 ? fmt::format("job {:08x}", owner.job)
                          : fmt::format("rank {} of job {:08x}", owner.rank, owner.job);
}

} // namespace tutti::registry
