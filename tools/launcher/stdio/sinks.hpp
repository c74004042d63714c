#pragma once

#include "launcher/event_loop.hpp"
#include "launcher/stdio/writer.hpp"

#include <array>
#include <deque>
#include <list>

namespace tutti::launcher {

/// Whole lines from one stream of one rank. Only a prompt, or the last piece, ends within a line.
struct OutputPiece {
    /// Unique in the tree.
    std::uint64_t source = 0;
    std::string text;

    static auto wire(auto& self) { return std::tie(self.source, self.text); }
};

/// Where output goes, as the launcher's loop sees it. It takes any amount at once, so callers must heed the backlog.
class Sink {
public:
    bool is_terminal() const { return is_terminal_; }
    /// Whether it drops all that it is given.
    bool is_closed() const { return is_closed_; }
    std::size_t backlog() const { return writer_ ? writer_->backlog() : held_bytes_; }

    /// On a standard stream, a line that another source has left unfinished is ended first.
    void put(OutputPiece piece);
    /// For a daemon's standard stream: the oldest pieces, until they have `bytes` or more.
    std::vector<OutputPiece> take(std::size_t bytes);
    void close();

private:
    friend class Sinks;

    std::string name_;
    bool is_terminal_ = false;
    bool is_closed_ = false;
    Writer* writer_ = nullptr;
    std::shared_ptr<Destination> destination_;
    /// The source that has left a line unfinished, or 0. Streams that lead to one place share it; files have none.
    std::shared_ptr<std::uint64_t> open_line_;
    /// With no writer, pieces wait here to be taken.
    std::deque<OutputPiece> held_;
    std::size_t held_bytes_ = 0;
};

/// A daemon's two standard streams and its output files. One whose reader stalls holds up no other, except that
/// regular files share a writer.
class Sinks {
public:
    /// For the root, which writes to its own standard streams.
    Sinks();
    /// For a daemon, which holds their pieces for its parent.
    explicit Sinks(bool output_is_terminal);

    /// `stream` is 1 or 2.
    Sink& standard(int stream) { return *standard_.at(static_cast<std::size_t>(stream) - 1); }
    /// Makes the file, with its folders, unless it has been asked for before.
    Sink& file(const std::string& path);

    /// Closes the sinks that cannot be written, and says why for each whose reader has not merely seen enough.
    std::vector<std::string> close_failed();
    void watch(EventLoop& loop);
    /// From now on, a reader that takes nothing for that long is given up.
    void limit_patience(std::chrono::seconds patience);
    bool is_flushed() const;

private:
    Writer& add_writer();
    os::Deadline give_up_at(const Writer& writer) const;

    std::shared_ptr<const os::Descriptor> wake_up_;
    std::list<Writer> writers_;
    Writer* file_writer_ = nullptr;
    std::list<Sink> sinks_;
    std::array<Sink*, 2> standard_{&sinks_.emplace_back(), &sinks_.emplace_back()};
    std::map<std::string, Sink*> files_;
    std::chrono::seconds patience_{};
    os::Deadline impatient_since_ = os::never;
};

} // namespace tutti::launcher
