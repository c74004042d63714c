#pragma once

#include "base/numbers.hpp"
#include "mpi/tool/handles.hpp"

#include <span>
#include <string_view>

namespace tutti::mpi::tool {

struct PerformanceVariable {
    std::string_view name;
    /// A level can only be read. The others count, and each handle counts for itself.
    bool is_level;
    Count (*read)();
    std::string_view description;
};

std::span<const PerformanceVariable> performance_variables();

/// What a handle names.
class Meter {
public:
    Meter(const PerformanceVariable& variable, Handle session) : variable_(&variable), session_(session) {}

    static Meter& in(Handle session, Handle handle);
    /// The same, but a level is refused.
    static Meter& counting_in(Handle session, Handle handle, Refusal refusal);
    static void for_each_counting_in(Handle session, void change(Meter&));

    Handle session() const { return session_; }
    Count read() const { return offset_ + (is_running_ || variable_->is_level ? variable_->read() : 0); }
    void write(Count value) { offset_ += value - read(); }
    void set_running(bool is_running);

private:
    const PerformanceVariable* variable_;
    Handle session_;
    Count offset_ = 0;
    bool is_running_ = false;
};

struct MeterSession {};

using Sessions = Handles<MeterSession, Refusal::invalid_session>;
using Meters = Handles<Meter>;

void free_session(Handle session);

} // namespace tutti::mpi::tool
