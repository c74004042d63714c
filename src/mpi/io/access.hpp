#pragma once

#include "mpi/io/file_group.hpp"
#include "mpi/io/view.hpp"
#include "mpi/request.hpp"

namespace tutti::mpi::io {

/// One read or write whose arguments have been checked. It keeps alive all that it needs but the file.
class Access {
public:
    Access(const Target& target, View view, Direction direction, Data data);

    /// How far it moves a file pointer.
    Count etypes() const { return etypes_; }
    /// Says where it begins.
    void place(Count offset) { region_ = view_.region(offset, stored_bytes_); }

    void run_alone(Status& status) const;
    /// Takes its turn at once. It never blocks on another member, and fails on all if it fails on one.
    engine::Task run_together(FileGroup& group, Status& status) const;
    /// Makes a request that runs it while the program computes: together, or alone if `group` is null.
    Ref<Request> start(ErrorSink& file, FileThread& thread, FileGroup* group) &&;

private:
    class Stage;

    engine::Task run_alone_as_task(Status& status) const;

    Target target_;
    View view_;
    Direction direction_;
    Data data_;
    Count stored_bytes_;
    Count etypes_;
    FileRange region_;
};

} // namespace tutti::mpi::io
