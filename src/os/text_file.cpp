#include "os/text_file.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "os/descriptor.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

namespace tutti::os {
namespace {

constexpr std::size_t largest_typed_file = 16 * mib;
constexpr std::size_t longest_line = 64 * kib;
constexpr std::chrono::seconds patience_with_pipe{10};
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

std::string read_bytes(const std::string& name, const std::string& path, std::size_t largest_file) {
    const auto file = Descriptor::checked(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "read " + name);
    const Deadline deadline = Clock::now() + patience_with_pipe;
    const bool is_pipe = ::lseek(file.get(), 0, SEEK_CUR) < 0;
    std::string buffer(64 * kib, '\0');
    for (std::string bytes; bytes.size() <= largest_file;) {
        const bool is_ready = wait_for(file.get(), POLLIN, deadline);
        if (Clock::now() >= deadline && (!is_ready || is_pipe))
            fail(ErrorClass::arg, "{} has not ended within the limit of {} s", name, patience_with_pipe.count());
        if (!is_ready) // A signal's handler has run.
            continue;
        const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
        if (count == 0)
            return bytes;
        if (count > 0)
            bytes.append(buffer.data(), static_cast<std::size_t>(count));
        else if (errno != EAGAIN)
            fail_with_errno(ErrorClass::arg, "cannot read " + name);
    }
    fail(ErrorClass::arg, "{} is larger than the limit of {} MiB", name, largest_file / mib);
}

std::string from_utf16(const std::string& name, std::string bytes) {
    std::string text(2 * bytes.size(), '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t left = bytes.size();
    std::size_t room = text.size();
    iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) != -1) {
        ::iconv(converter, &from, &left, &to, &room);
        ::iconv_close(converter);
    }
    if (left > 0)
        fail(ErrorClass::arg, "cannot read {} as UTF-16; save it as UTF-8", name);
    text.resize(text.size() - room);
    return text;
}

} // namespace

std::string read_text(std::string_view kind, const std::string& path, std::size_t most_bytes) {
    const std::string name = fmt::format("the {} {}", kind, path);
    std::string text = read_bytes(name, path, most_bytes);
    return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ? from_utf16(name, std::move(text)) : text;
}

void for_each_line(std::string_view kind, const std::string& path, const std::function<void(std::string_view)>& visit) {
    const std::string text = read_text(kind, path, largest_typed_file);
    std::string_view rest = text;
    for (int number = 1; !rest.empty(); ++number) {
        const auto is_line_end = [](char byte) { return byte == '\n' || byte == '\r'; };
        std::string_view line(rest.begin(), std::ranges::find_if(rest, is_line_end));
        rest.remove_prefix(line.size());
        rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
        // Files that have been joined have a mark at the start of each part.
        if (line.starts_with(byte_order_mark))
            line.remove_prefix(byte_order_mark.size());
        try {
            if (line.size() > longest_line)
                fail(ErrorClass::arg, "the line is longer than the limit of {} KiB", longest_line / kib);
            if (line.find('\0') != std::string_view::npos)
                fail(ErrorClass::arg, "the line holds a zero byte; save the {} as UTF-8 text", kind);
            visit(line);
        } catch (const Error& error) {
            fail(error.error_class(), "{}:{}: {}", path, number, error.what());
        }
    }
}

} // namespace tutti::os
