#include "launcher/output.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>

namespace tutti::launcher {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_whole_line = 16 * mib;
constexpr std::size_t most_queued = mib;
constexpr auto prompt_delay = 100ms;
constexpr std::uint64_t launcher_id = UINT64_MAX;

} // namespace

Output::Output() {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        struct stat status {};
        ::fstat(stream, &status);
        sink(stream) = {.is_terminal = ::isatty(stream) == 1, .is_file = S_ISREG(status.st_mode)};
    }
}

os::Descriptor Output::open(int stream, int rank) {
    StreamStyle style = rank == RankOptions::no_rank ? StreamStyle() : stylist_.style_for(stream, rank);
    // A terminal keeps the C library's buffering by line, which standard error does not need.
    const bool is_watched = stream == STDOUT_FILENO && sink(stream).is_terminal && style.is_shown();
    os::Pipe pipe = is_watched ? os::make_terminal() : os::make_pipe();
    sources_.push_back({.pipe = std::move(pipe.reader), .stream = stream, .id = ++last_id_, .style = std::move(style)});
    return std::move(pipe.writer);
}

void Output::report(std::string_view message) {
    drain();
    enqueue(STDERR_FILENO, launcher_id, fmt::format("tutti: {}\n", message));
}

void Output::watch(EventLoop& loop) {
    sources_.remove_if([&](const Source& source) { return !source.pipe || sink(source.stream).is_broken; });
    for (Source& source : sources_) {
        if (queued_bytes_ > most_queued)
            break;
        show_prompt(source, loop);
        loop.watch(source.pipe.get(), POLLIN, [this, &source] { read(source); });
    }
    if (!queue_.empty())
        loop.watch(queue_.front().stream, POLLOUT, [this] { write(); });
}

void Output::close_all() {
    drain();
    std::ranges::for_each(sources_, [this](Source& source) { close(source); });
}

bool Output::has_writers() const {
    return std::ranges::any_of(sources_, [](const Source& source) { return static_cast<bool>(source.pipe); });
}

/// Returns whether there may be more.
bool Output::read(Source& source) {
    std::array<char, 64 * kib> buffer; // NOLINT(cppcoreguidelines-pro-type-member-init): the kernel fills it
    const ssize_t count = source.pipe ? ::read(source.pipe.get(), buffer.data(), buffer.size()) : 0;
    if (count <= 0) {
        if (count == 0 || errno != EAGAIN)
            close(source);
        return false;
    }
    const std::string_view text(buffer.data(), static_cast<std::size_t>(count));
    // A carriage return ends a line of a progress bar, which is of use only on a terminal.
    std::size_t whole = text.find_last_of(sink(source.stream).is_terminal ? "\n\r" : "\n") + 1;
    if (whole == 0 && source.unfinished_line.size() > longest_whole_line)
        whole = text.size();
    if (whole > 0)
        pass_on(source, std::exchange(source.unfinished_line, {}).append(text, 0, whole));
    source.unfinished_line += text.substr(whole);
    source.last_read = os::Clock::now();
    return true;
}

void Output::drain() {
    constexpr int reads_to_empty_any_pipe = 32;
    for (Source& source : sources_)
        for (int reads = 0; reads < reads_to_empty_any_pipe && read(source);)
            ++reads;
}

void Output::close(Source& source) {
    pass_on(source, std::exchange(source.unfinished_line, {}));
    source.pipe = {};
}

/// An unfinished line is passed on after a pause if a person may be waiting for it, or no other rank could tear it.
void Output::show_prompt(Source& source, EventLoop& loop) {
    constexpr std::size_t sources_per_rank = 2;
    if (source.unfinished_line.empty() || !(sink(source.stream).is_terminal || last_id_ <= sources_per_rank))
        return;
    if (os::Clock::now() >= source.last_read + prompt_delay)
        pass_on(source, std::exchange(source.unfinished_line, {}));
    else
        loop.wake_by(source.last_read + prompt_delay);
}

void Output::pass_on(Source& source, std::string text) {
    text = source.style.mark_lines(std::move(text));
    try {
        source.style.save(text);
    } catch (const Error& error) {
        has_failed_ = true;
        enqueue(STDERR_FILENO, launcher_id, fmt::format("tutti: {}\n", error.what()));
    }
    if (source.style.is_shown())
        enqueue(source.stream, source.id, std::move(text));
}

void Output::enqueue(int stream, std::uint64_t source, std::string text) {
    Sink& to = sink(stream);
    if (text.empty() || to.is_broken)
        return;
    if (to.open_line != 0 && to.open_line != source)
        text.insert(text.begin(), '\n');
    to.open_line = text.ends_with('\n') ? 0 : source;
    queued_bytes_ += text.size();
    queue_.push_back({stream, std::move(text)});
}

/// The launcher's streams are shared with other processes, so they cannot be made non-blocking. But when poll finds
/// room in a pipe there is room for PIPE_BUF bytes, which also arrive in one piece.
void Output::write() {
    while (!queue_.empty() && os::wait_for(queue_.front().stream, POLLOUT, {})) {
        Piece& piece = queue_.front();
        std::string_view text = std::string_view(piece.text).substr(piece.written);
        if (!sink(piece.stream).is_file && text.size() > PIPE_BUF)
            text = text.substr(0, std::min<std::size_t>(text.rfind('\n', PIPE_BUF - 1), PIPE_BUF - 1) + 1);
        const ssize_t count = ::write(piece.stream, text.data(), text.size());
        if (count < 0) {
            if (errno != EAGAIN && errno != EINTR)
                break_sink(piece.stream, errno);
            return;
        }
        if ((piece.written += static_cast<std::size_t>(count)) == piece.text.size()) {
            queued_bytes_ -= piece.text.size();
            queue_.pop_front();
        }
    }
}

/// The ranks' pipes for the stream are closed in turn, so that they meet SIGPIPE as they would have alone.
void Output::break_sink(int stream, int error) {
    sink(stream).is_broken = true;
    std::erase_if(queue_, [&](const Piece& piece) {
        queued_bytes_ -= piece.stream == stream ? piece.text.size() : 0;
        return piece.stream == stream;
    });
    if (error != EPIPE) {
        has_failed_ = true;
        report(fmt::format("cannot write the job's output: {}", std::strerror(error)));
    }
}

} // namespace tutti::launcher
