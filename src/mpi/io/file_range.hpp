#pragma once

#include "datatype/buffer.hpp"
#include "datatype/constructors.hpp"

namespace tutti::mpi::io {

using datatype::Buffer;
using datatype::Datatype;
using datatype::DatatypeRef;

/// From best to worst. In `overlapping`, no run starts before the one that it follows.
enum class RunOrder : Count { ascending, overlapping, unordered };

/// What a choice of method needs to know of a region.
struct Shape {
    /// The lowest position, and the one past the highest.
    Count low = 0;
    Count high = 0;
    Count bytes = 0;
    Count runs = 0;
    RunOrder order = RunOrder::ascending;

    Count span() const { return high - low; }
    bool meets(Count from, Count to) const { return bytes > 0 && low < to && from < high; }
};

/// Some bytes of a file: `bytes` of the packed form of a type that is tiled from `origin` on, after the first `skip`.
/// It does not own the type, and only slice() touches a reference count, so the rest is safe outside the engine's lock.
struct FileRange {
    const Datatype* type = &datatype::byte_type();
    Count origin = 0;
    Count skip = 0;
    Count bytes = 0;

    /// Where one of its bytes lies.
    Count position(Count byte = 0) const;
    FileRange first(Count count) const { return {type, origin, skip, count}; }
    FileRange after(Count count) const { return {type, origin, skip + count, bytes - count}; }

    /// The part that lies before a position, by binary search. The runs must ascend.
    FileRange before(Count limit) const;
    /// One step for each loop of the type that it crosses, not for each run.
    Shape shape() const;
    /// A type of which one element is these bytes, from `origin`. Its loops stay loops.
    DatatypeRef slice() const;
};

/// Makes a type of raw bytes.
class RunsBuilder {
public:
    void append(Count displacement, Count length) { append({displacement, 1, 0, length}, {0, length}); }
    /// `turn` is what one turn of the loop covers.
    void append(const datatype::Loop& loop, datatype::Range turn);
    DatatypeRef finish() &&;

private:
    datatype::LayoutBuilder layout_;
    datatype::Bounds bounds_;
    Count size_ = 0;
};

/// Part of the packed form of some memory, as a buffer of its own.
class Part {
public:
    Part(const Buffer& whole, Count skip, Count bytes);
    /// Where a region lies in a window of memory that holds the file from position `start` on.
    Part(std::byte* window, Count start, const FileRange& region);

    const Buffer& buffer() const { return buffer_; }

private:
    DatatypeRef type_;
    Buffer buffer_;
};

} // namespace tutti::mpi::io
