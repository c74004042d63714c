#pragma once

#include "mpi/io/representation.hpp"

namespace tutti::mpi::io {

/// The bytes of a file that one process sees. Offsets into it count etypes.
class View {
public:
    /// The whole file, as bytes.
    View();
    /// Throws unless the types are fit for a view.
    View(Count displacement, Type& etype, Type& filetype, const Representation& representation, bool is_writable);

    Count displacement() const { return displacement_; }
    Type& etype() const { return *etype_; }
    Type& filetype() const { return *filetype_; }
    const Representation& representation() const { return *representation_; }
    /// The bytes that an etype takes in the file.

    /// The etypes in this many stored bytes. Throws unless they are whole.
    Count etypes_in(Count bytes) const;
    /// The stored bytes from an offset on. It lasts as long as any copy of the view. Throws if the view ends before.
    FileRange region(Count offset, Count bytes) const;
    /// Where the etype at an offset begins.
    Count position(Count offset) const;
    /// The offset of the first etype that begins at or after the end of a file of this size.
    Count end(Count file_size) const;

private:
    Count displacement_ = 0;
    Ref<Type> etype_;
    Ref<Type> filetype_;
    const Representation* representation_;
    DatatypeRef layout_;
    Count etype_bytes_ = 1;
};

} // namespace tutti::mpi::io
