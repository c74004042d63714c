#include "launcher/stdio/output.hpp"

#include <unistd.h>

#include <algorithm>

namespace tutti::launcher {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_whole_line = 16 * mib;
constexpr std::size_t most_queued = mib;
/// Ranks' last words should come before the launcher's, so more may be read for that.
constexpr std::size_t most_queued_before_remark = 16 * mib;
constexpr auto prompt_delay = 100ms;
/// So much may have filled a terminal in the midst of a write, whose rest comes when the rank next gets a CPU.
constexpr std::size_t filling_burst = 2 * kib;
constexpr auto prompt_delay_after_burst = 1s;
/// Nobody may be reading a pipe, and a line that is written in parts should get there whole.
constexpr auto prompt_delay_in_pipe = 2s;

std::size_t backlog_of(const Sink* sink) {
    return sink ? sink->backlog() : 0;
}

} // namespace

Output::Output(const Welcome& self)
    : daemon_(self.daemon), sinks_(self.daemon == root_daemon ? Sinks() : Sinks(self.output_is_terminal)),
      buffer_(64 * kib, '\0'), is_alone_(self.daemon == root_daemon) {}

void Output::set_style(const OutputStyle& style, int job_size) {
    stylist_.set(style, job_size);
    is_alone_ = job_size == 1;
    is_raw_ = style.is_raw;
    uses_terminals_ = style.uses_terminals;
}

os::Descriptor Output::open(int stream, int rank) {
    Source source{.id = runtime::tree_wide_id(daemon_, ++last_serial_), .style = stylist_.style_for(stream, rank)};
    source.is_of_first_rank = rank == 0;
    source.shown = source.style.is_shown() ? &sinks_.standard(stream) : nullptr;
    source.file = source.style.path().empty() ? nullptr : &sinks_.file(source.style.path());
    // A terminal keeps the C library's buffering by line, which standard error does not need.
    const bool is_watched =
        stream == STDOUT_FILENO && (uses_terminals_ || (source.shown && source.shown->is_terminal()));
    os::Pipe pipe = is_watched ? os::make_terminal() : os::make_pipe();
    source.pipe = std::move(pipe.reader);
    sources_.push_back(std::move(source));
    return std::move(pipe.writer);
}

void Output::remark(std::string lines) {
    drain(most_queued_before_remark);
    sinks_.standard(STDERR_FILENO).put({runtime::tree_wide_id(daemon_, 1), std::move(lines)});
}

void Output::relay(int stream, OutputPiece piece) {
    is_alone_ = false;
    sinks_.standard(stream).put(std::move(piece));
}

bool Output::is_full(const Sink& sink) {
    return sink.backlog() > most_queued;
}

/// The ranks' pipes for a closed stream are closed in turn, so that they meet SIGPIPE as they would have alone.
void Output::settle() {
    for (const std::string& reason : sinks_.close_failed()) {
        has_failed_ = true;
        report(reason);
    }
    sources_.remove_if(
        [](const Source& source) { return !source.pipe || (source.shown && source.shown->is_closed()); });
}

void Output::watch(EventLoop& loop) {
    sinks_.watch(loop);
    for (Source& source : sources_) {
        const bool is_held_back = (source.shown && is_full(*source.shown)) || (source.file && is_full(*source.file));
        if (std::exchange(source.is_held_back, is_held_back))
            source.quiet_since = os::Clock::now();
        if (is_held_back)
            continue;
        loop.watch(source.pipe.get(), POLLIN, [this, &source] { read(source); });
        show_prompt(source, loop);
    }
}

void Output::close_all() {
    drain(SIZE_MAX);
    std::ranges::for_each(sources_, close);
}

bool Output::has_writers() const {
    return std::ranges::any_of(sources_, [](const Source& source) { return static_cast<bool>(source.pipe); });
}

/// Returns whether there may be more.
bool Output::read(Source& source) {
    const ssize_t count = source.pipe ? ::read(source.pipe.get(), buffer_.data(), buffer_.size()) : 0;
    if (count <= 0) {
        if (count == 0 || errno != EAGAIN)
            close(source);
        return false;
    }
    const std::string_view text(buffer_.data(), static_cast<std::size_t>(count));
    // Only on a terminal is a carriage return sure to end a line of a progress bar.
    std::size_t whole = text.find_last_of(source.shown && source.shown->is_terminal() ? "\n\r" : "\n") + 1;
    if (whole == 0 && source.unfinished_line.size() > longest_whole_line)
        whole = text.size();
    if (whole > 0)
        pass_on(source, std::exchange(source.unfinished_line, {}).append(text, 0, whole));
    if (source.unfinished_line.empty())
        source.unfinished_since = os::Clock::now();
    source.unfinished_line += text.substr(whole);
    source.was_flushed = text.size() < filling_burst;
    const os::Deadline before = std::exchange(source.quiet_since, os::Clock::now());
    source.burst = (source.quiet_since - before < prompt_delay ? source.burst : 0) + text.size();
    return true;
}

void Output::drain(std::size_t most_backlog) {
    constexpr int reads_to_empty_any_pipe = 32;
    for (Source& source : sources_)
        for (int reads = 0; reads < reads_to_empty_any_pipe; ++reads)
            if (std::max(backlog_of(source.shown), backlog_of(source.file)) > most_backlog || !read(source))
                break;
}

void Output::close(Source& source) {
    pass_on(source, std::exchange(source.unfinished_line, {}));
    source.pipe = {};
}

/// An unfinished line is passed on after a pause if a person may be waiting for it, or no other rank could tear it.
os::Deadline Output::time_to_show(const Source& source) const {
    constexpr std::uint64_t last_serial_of_first_rank = 3;
    const bool is_alone = is_alone_ && last_serial_ <= last_serial_of_first_rank;
    const bool is_progress_bar = source.was_flushed && source.unfinished_line.find('\r') != std::string::npos;
    if (is_progress_bar)
        return source.unfinished_since + prompt_delay;
    if (is_alone || is_raw_ || (source.shown && source.shown->is_terminal()))
        return source.quiet_since + (source.burst < filling_burst ? prompt_delay : prompt_delay_after_burst);
    if (!source.is_of_first_rank || !source.was_flushed)
        return os::never;
    os::Deadline last_output = source.unfinished_since;
    for (const Source& other : sources_) {
        if (&other == &source || other.shown != source.shown)
            continue;
        if (!other.unfinished_line.empty())
            return os::never;
        last_output = std::max(last_output, other.quiet_since);
    }
    return last_output + prompt_delay_in_pipe;
}

void Output::show_prompt(Source& source, EventLoop& loop) const {
    if (source.unfinished_line.empty())
        return;
    const os::Deadline due = time_to_show(source);
    // The pause may have been this process's own. The turn must end at once, since a daemon has yet to send the piece.
    if (os::Clock::now() >= due && !os::wait_for(source.pipe.get(), POLLIN, {}))
        pass_on(source, std::exchange(source.unfinished_line, {}));
    loop.wake_by(due);
}

void Output::pass_on(Source& source, std::string text) {
    OutputPiece piece{source.id, source.style.mark_lines(std::move(text))};
    if (source.file)
        source.file->put(piece);
    if (source.shown)
        source.shown->put(std::move(piece));
}

} // namespace tutti::launcher
