#pragma once

#include "launcher/options/rank_options.hpp"

namespace tutti::launcher {

/// What the letters of a pattern stand for. %r is the rank, %R the same with leading zeros, %h the host, %s "stdout" or
/// "stderr", %t the time and %% a percent sign.
struct PatternValues {
    int rank = 0;
    int rank_digits = 1;
    int stream = 0;
    std::string host;
};

/// What one stream of one rank gets on its way out: a prefix for each line, and a file.
class StreamStyle {
public:
    bool is_shown() const { return is_shown_; }
    /// Empty if it goes to no file.
    const std::string& path() const { return path_; }
    /// Puts the prefix before each line that starts in `text`.
    std::string mark_lines(std::string text);

private:
    friend class Stylist;

    PatternValues values_;
    std::string prefix_;
    bool is_within_line_ = false;
    bool is_shown_ = true;
    std::string path_;
};

/// Gives each stream its style.
class Stylist {
public:
    void set(const OutputStyle& style, int job_size);
    StreamStyle style_for(int stream, int rank) const;

private:
    OutputStyle style_;
    int rank_digits_ = 1;
};

} // namespace tutti::launcher
