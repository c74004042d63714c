#pragma once

#include "launcher/stdio/output.hpp"
#include "runtime/record/record_file.hpp"

namespace tutti::launcher {

/// The root's part of --record and --replay: it writes the file, or hands out its events.
class RecordKeeper {
public:
    explicit RecordKeeper(Output& output) : output_(output) {}

    /// Throws if the file cannot be made.
    void record_to(const std::string& path, int ranks, std::int64_t seed);
    /// A failure is reported once, and the job goes on.
    void append(int rank, std::string_view events);
    bool has_failed() const { return has_failed_; }

    void replay(runtime::Record record) { replayed_ = std::move(record); }
    /// Some of a rank's events, from a byte on. Empty at their end.
    std::string events_of(int rank, std::uint64_t offset) const;

private:
    Output& output_;
    std::string path_;
    os::Descriptor file_;
    bool has_failed_ = false;
    runtime::Record replayed_;
};

} // namespace tutti::launcher
