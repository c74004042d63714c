#pragma once

#include "runtime/stacks/stack.hpp"

#include <sys/types.h>

#include <optional>

namespace tutti::runtime {

struct PythonLayout;

/// Reads the frames of CPython's threads from a process's memory. The interpreter runs no code for it, so this works
/// after a crash too.
class Python {
public:
    /// The variable from which all else is found.
    static constexpr const char* runtime_symbol = "_PyRuntime";

    /// Nothing unless the file, which holds that variable, is an interpreter of a known version.
    static std::optional<Python> find(pid_t process, std::string_view file, std::uint64_t runtime);
    static bool is_interpreter(std::string_view file);

    /// The outermost first. Empty if the thread runs no script, or its memory makes no sense.
    std::vector<Frame> frames_of(pid_t thread) const;

private:
    using Address = std::uint64_t;

    Python(pid_t process, Address runtime, const PythonLayout& layout)
        : process_(process), runtime_(runtime), layout_(&layout) {}

    Address state_of(pid_t thread) const;
    Frame describe(Address frame, Address code) const;
    std::string text_at(Address object) const;
    std::string bytes_at(Address address, std::uint64_t count) const;
    template <typename T = Address>
    T read(Address address) const;

    pid_t process_;
    Address runtime_;
    const PythonLayout* layout_;
};

} // namespace tutti::runtime
