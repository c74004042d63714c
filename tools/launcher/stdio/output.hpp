#pragma once

#include "launcher/daemon/reports.hpp"
#include "launcher/stdio/output_style.hpp"
#include "launcher/stdio/sinks.hpp"

#include <algorithm>

namespace tutti::launcher {

/// Reads the ranks' standard output and error, and passes them on in whole lines. A slow reader holds the ranks back,
/// but never the launcher, which must stay free to end the job.
class Output {
public:
    explicit Output(const Welcome& self);

    /// Holds for the streams that are opened from now on.
    void set_style(const OutputStyle& style, int job_size);
    /// Returns what a new rank should write `stream` (1 or 2) to.
    os::Descriptor open(int stream, int rank);
    /// Prints lines of the launcher's own, after what the ranks have written so far.
    void remark(std::string lines);
    void report(std::string_view message) { remark(fmt::format("tutti: {}\n", message)); }
    /// Passes on a piece from another node.
    void relay(int stream, OutputPiece piece);

    Sinks& sinks() { return sinks_; }
    /// Whether a sink has so much to write that no more should be read for it.
    static bool is_full(const Sink& sink);
    /// Acts on sinks that have failed. Not to be called during a turn of the loop.
    void settle();
    void watch(EventLoop& loop);
    /// Takes what is left in every pipe, and closes it.
    void close_all();

    bool has_writers() const;
    /// Whether some process may be waiting for a slow reader.
    bool holds_back() const { return std::ranges::any_of(sources_, &Source::is_held_back); }
    /// Whether output was lost for a reason other than a reader that had seen enough.
    bool has_failed() const { return has_failed_; }

private:
    struct Source {
        os::Descriptor pipe;
        std::uint64_t id = 0;
        StreamStyle style;
        /// Either may be null.
        Sink* shown = nullptr;
        Sink* file = nullptr;
        std::string unfinished_line;
        os::Deadline unfinished_since;
        /// Whether the last piece was too short to have come from a buffer that overflowed.
        bool was_flushed = false;
        bool is_of_first_rank = false;
        /// Since when it has been watched in vain, and how much had come without a pause until then.
        os::Deadline quiet_since;
        std::size_t burst = 0;
        bool is_held_back = false;
    };

    bool read(Source& source);
    void drain(std::size_t most_backlog);
    static void close(Source& source);
    os::Deadline time_to_show(const Source& source) const;
    void show_prompt(Source& source, EventLoop& loop) const;
    static void pass_on(Source& source, std::string text);

    DaemonId daemon_;
    Sinks sinks_;
    Stylist stylist_;
    std::list<Source> sources_;
    std::string buffer_;
    /// The first is the launcher's own.
    std::uint64_t last_serial_ = 1;
    /// Whether no rank but the first here can have output.
    bool is_alone_;
    bool is_raw_ = false;
    bool uses_terminals_ = false;
    bool has_failed_ = false;
};

} // namespace tutti::launcher
