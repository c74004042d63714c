#pragma once

#include "profiler/trace/batch.hpp"

#include <memory>

namespace tutti::profiler {

/// Writes every call to an OTF2 archive, FOLDER/traces.otf2, as it comes. Any thread may add to it.
class Trace {
public:
    /// Throws if the archive cannot be made.
    explicit Trace(const std::string& folder);
    ~Trace();

    void add(const TraceBatch& batch);
    /// Writes the definitions. Throws if anything has failed to be written.
    void finish();
    /// Removes an archive to which nothing has been added.
    void discard() const;

private:
    struct Archive;

    std::mutex mutex_;
    std::unique_ptr<Archive> archive_;
};

} // namespace tutti::profiler
