#pragma once

#include "datatype/constructors.hpp"
#include "datatype/cursor.hpp"

#include <utility>
#include <vector>

namespace tutti::datatype {

inline const Datatype& char_type = type_of(Element::int8);
inline const Datatype& int_type = type_of(Element::int32);
inline const Datatype& double_type = type_of(Element::float64);

struct Member {
    Count displacement;
    Count count;
    DatatypeRef type;
};

inline DatatypeRef structure(const std::vector<Member>& members) {
    Builder builder;
    for (const Member& member : members)
        builder.append(member.displacement, member.count, *member.type);
    return std::move(builder).finish();
}

using Runs = std::vector<std::pair<Count, Count>>;

inline Runs runs_of(const Datatype& type, Count offset, Count bytes) {
    Runs runs;
    for_each_run(type, offset, bytes,
                 [&](Count displacement, Count length) { runs.emplace_back(displacement, length); });
    return runs;
}

inline Runs runs_of(const Datatype& type) {
    return runs_of(type, 0, type.size());
}

/// The class of the Error that an action throws.
template <typename Action>
ErrorClass failure_of(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error.error_class();
    }
    return ErrorClass::success;
}

} // namespace tutti::datatype
