#pragma once

#include "launcher/event_loop.hpp"
#include "launcher/output_style.hpp"

#include <array>
#include <deque>
#include <list>

namespace tutti::launcher {

/// Passes the ranks' standard output and error on to the launcher's, in whole lines. A slow reader holds the ranks
/// back, but never the launcher, which must stay free to end the job.
class Output {
public:
    Output();

    /// Holds for the streams that are opened from now on.
    void set_style(const OutputStyle& style, int job_size) { stylist_.set(style, job_size); }
    /// Returns what a new rank should write `stream` (1 or 2) to. What has no rank is passed on as it is.
    os::Descriptor open(int stream, int rank = RankOptions::no_rank);
    /// Prints "tutti: <message>" after what the ranks have written so far.
    void report(std::string_view message);

    void watch(EventLoop& loop);
    /// Takes what is left in every pipe, and closes it.
    void close_all();

    bool has_writers() const;
    bool is_flushed() const { return queue_.empty(); }
    /// Whether output was lost for a reason other than a reader that had seen enough.
    bool has_failed() const { return has_failed_; }

private:
    struct Source {
        os::Descriptor pipe;
        int stream = 0;
        std::uint64_t id = 0;
        StreamStyle style;
        std::string unfinished_line;
        os::Deadline last_read;
    };
    struct Sink {
        bool is_terminal = false;
        bool is_file = false;
        bool is_broken = false;
        /// The source that has left a line unfinished here, or 0.
        std::uint64_t open_line = 0;
    };
    struct Piece {
        int stream = 0;
        std::string text;
        std::size_t written = 0;
    };

    Sink& sink(int stream) { return sinks_.at(static_cast<std::size_t>(stream)); }
    bool read(Source& source);
    void drain();
    void close(Source& source);
    void show_prompt(Source& source, EventLoop& loop);
    void pass_on(Source& source, std::string text);
    void enqueue(int stream, std::uint64_t source, std::string text);
    void write();
    void break_sink(int stream, int error);

    Stylist stylist_;
    std::array<Sink, 3> sinks_;
    std::list<Source> sources_;
    std::deque<Piece> queue_;
    std::size_t queued_bytes_ = 0;
    std::uint64_t last_id_ = 0;
    bool has_failed_ = false;
};

} // namespace tutti::launcher
