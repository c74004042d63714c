#include "runtime/stacks/python.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/stacks/python_lines.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace tutti::runtime {

/// The offsets of fields in the structures of one version, on a 64-bit processor.
struct PythonLayout {
    int minor;
    /// From 3.13 these two move between releases, so the offsets are those at which the runtime states them.
    unsigned first_interpreter, first_thread;
    struct {
        unsigned next, native_id, frame;
    } thread;
    struct {
        unsigned previous, code, instruction, owner;
    } frame;
    struct {
        unsigned file, name, first_line, line_table, instructions;
    } code;
};

namespace {

constexpr std::array<PythonLayout, 6> python_layouts{{
    {9, 32, 8, {8, 0, 24}, {24, 32, 104, 0}, {104, 112, 40, 120, 0}},
    {10, 32, 8, {8, 0, 24}, {24, 32, 96, 0}, {104, 112, 40, 120, 0}},
    {11, 40, 16, {8, 160, 56}, {48, 32, 56, 69}, {112, 128, 72, 136, 184}},
    {12, 40, 72, {8, 144, 56}, {8, 0, 56, 70}, {112, 128, 68, 136, 192}},
    {13, 40, 72, {8, 160, 72}, {8, 0, 56, 70}, {112, 128, 68, 136, 200}},
    {14, 40, 72, {8, 160, 72}, {8, 0, 56, 74}, {112, 128, 68, 136, 208}},
}};

/// Bounds on what is believed of another process's memory.
constexpr std::size_t longest_chain = 4096;
constexpr std::uint64_t most_bytes = 1 << 20;

/// The same in every version.
constexpr unsigned object_length = 16;
constexpr unsigned text_state = 32;
constexpr unsigned bytes_data = 32;

/// The file's name tells the version. Builds for debugging or without the GIL have a letter after it, and other
/// layouts.
const PythonLayout* layout_for(std::string_view file) {
    for (const PythonLayout& layout : python_layouts)
        if (const std::string name = fmt::format("python3.{}", layout.minor);
            base_name(file) == name || base_name(file).starts_with("lib" + name + ".so"))
            return &layout;
    return nullptr;
}

} // namespace

bool Python::is_interpreter(std::string_view file) {
    return layout_for(file) != nullptr;
}

std::optional<Python> Python::find(pid_t process, std::string_view file, std::uint64_t runtime) {
    const PythonLayout* layout = layout_for(file);
    return layout ? std::optional(Python(process, runtime, *layout)) : std::nullopt;
}

std::string Python::bytes_at(Address address, std::uint64_t count) const {
    std::string bytes(std::min(count, most_bytes), '\0');
    const iovec here{bytes.data(), bytes.size()};
    const iovec there{reinterpret_cast<void*>(address), bytes.size()};
    if (std::cmp_not_equal(::process_vm_readv(process_, &here, 1, &there, 1, 0), count))
        fail(ErrorClass::other, "cannot read the interpreter's memory");
    return bytes;
}

template <typename T>
T Python::read(Address address) const {
    T value{};
    std::memcpy(&value, bytes_at(address, sizeof value).data(), sizeof value);
    return value;
}

/// The characters follow a header, which is shorter if they are all ASCII.
std::string Python::text_at(Address object) const {
    const auto state = read<std::uint8_t>(object + text_state);
    const std::size_t width = state >> 2 & 7;
    const bool is_ascii = (state & 64) != 0;
    const Address data = object + (layout_->minor >= 12 ? (is_ascii ? 40 : 56) : (is_ascii ? 48 : 72));
    const std::string bytes = bytes_at(data, read(object + object_length) * width);
    std::u32string text;
    for (std::size_t at = 0; at + width <= bytes.size() && width <= sizeof(char32_t) && width > 0; at += width)
        std::memcpy(&text.append(1, 0).back(), &bytes[at], width);
    return std::filesystem::path(text).string();
}

/// Before 3.11 a thread's state does not hold its number, but the main thread's is the last.
Python::Address Python::state_of(pid_t thread) const {
    const auto offset = [this](unsigned known) { return layout_->minor >= 13 ? read(runtime_ + known) : known; };
    Address state = read(read(runtime_ + offset(layout_->first_interpreter)) + offset(layout_->first_thread));
    for (std::size_t count = 0; state != 0 && count < longest_chain; ++count) {
        const Address next = read(state + layout_->thread.next);
        if (layout_->minor >= 11 ? read<pid_t>(state + layout_->thread.native_id) == thread
                                 : next == 0 && thread == process_)
            return state;
        state = next;
    }
    return 0;
}

Frame Python::describe(Address frame, Address code) const {
    const Address instruction = frame + layout_->frame.instruction;
    const std::int64_t offset = layout_->minor >= 11
                                    ? static_cast<std::int64_t>(read(instruction) - code - layout_->code.instructions)
                                    : std::int64_t{read<std::int32_t>(instruction)} * (layout_->minor == 10 ? 2 : 1);
    const Address table = read(code + layout_->code.line_table);
    const int line =
        read<std::int32_t>(code + layout_->code.first_line) +
        python_line_delta(layout_->minor, bytes_at(table + bytes_data, read(table + object_length)), offset);
    return {text_at(read(code + layout_->code.name)),
            fmt::format("{}:{}", base_name(text_at(read(code + layout_->code.file))), line)};
}

std::vector<Frame> Python::frames_of(pid_t thread) const try {
    // From 3.12 such a frame marks an entry from C, and runs no script.
    constexpr int first_foreign_owner = 3;
    constexpr Address tag_bits = 3;
    const Address state = state_of(thread);
    Address frame = state != 0 ? read(state + layout_->thread.frame) : 0;
    if (frame != 0 && (layout_->minor == 11 || layout_->minor == 12))
        frame = read(frame + (layout_->minor == 11 ? 8 : 0));
    std::vector<Frame> frames;
    for (std::size_t count = 0; frame != 0 && count < longest_chain; ++count) {
        if (layout_->minor < 12 || read<std::uint8_t>(frame + layout_->frame.owner) < first_foreign_owner)
            frames.push_back(describe(frame, read(frame + layout_->frame.code) & ~tag_bits));
        frame = read(frame + layout_->frame.previous);
    }
    std::ranges::reverse(frames);
    return frames;
} catch (const std::exception&) {
    return {};
}

} // namespace tutti::runtime
