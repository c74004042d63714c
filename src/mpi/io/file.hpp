#pragma once

#include "mpi/comm/communicator.hpp"
#include "mpi/comm/group.hpp"
#include "mpi/io/access.hpp"
#include "mpi/io/shared_pointer.hpp"

namespace tutti::mpi::io {

/// The access mode of MPI_File_open.
struct Mode {
    /// The program's own bits.
    int amode;
    /// Whether some of them mean nothing.
    bool has_unknown;
    bool read_only, write_only, read_write;
    bool create, exclusive, delete_on_close, sequential, append;
};

enum class Whence { start, current, end };

/// An open file. The calls that MPI makes collective are collective here, and fail on every member or on none.
class File final : public Object<File, Kind::file, ErrorSink> {
public:
    static constexpr const char* noun = "file";
    static constexpr ErrorClass invalid = ErrorClass::file;

    /// Stands for MPI_FILE_NULL: it takes the errors that have no file, and a new file inherits its handler.
    static ErrorSink& null();
    static void remove(std::string_view name);

    File(Communicator& comm, std::string_view name, const Mode& mode, const Hints& hints);
    void close();

    const Mode& mode() const { return mode_; }
    FileGroup& file_group() { return group_; }
    FileThread& thread() { return thread_; }
    Ref<Group> group() const { return Group::of(&group_.members(), session_); }

    Count size() const;
    void resize(Count bytes);
    void preallocate(Count bytes);
    void sync();

    Hints hints() const;
    void set_hints(const Hints& hints);
    bool is_atomic() const { return is_atomic_; }
    void set_atomic(bool is_atomic);

    const View& view() const { return view_; }
    /// No displacement stands for the place of the shared pointer.
    void set_view(std::optional<Count> displacement, Type& etype, Type& filetype, std::string_view representation,
                  const Hints& hints);

    Count pointer() const;
    void seek(Count offset, Whence whence);
    Count shared_pointer() { return shared_pointer_.load(); }
    void seek_shared(Count offset, Whence whence);

    // Each of these checks an access, places it, and moves its pointer past it.
    Access at_offset(Count offset, Direction direction, Data data);
    Access at_pointer(Direction direction, Data data);
    Access at_shared_pointer(Direction direction, Data data);
    /// Collective: the members' data follows the shared pointer in the order of their ranks.
    Access in_rank_order(Direction direction, Data data);

    /// A split collective access does its work when it begins, and keeps its status until it ends.
    void require_no_split() const;
    void begin_split(Direction direction, const Status& status) { split_ = {direction, status}; }
    Status end_split(Direction direction);

private:
    struct Split {
        Direction direction;
        Status status;
    };

    void open_storage(const Striping& striping);
    Target target() { return {storage_, locks_, tuning_, is_atomic_}; }
    void fill_with_zeros(Count bytes);
    Access prepare(Direction direction, Data data);
    Count sought(Count current, Count offset, Whence whence) const;
    void check_new_size(Count bytes);
    void require_writable() const;
    void require_random_access() const;

    std::string name_;
    Mode mode_;
    Ref<Session> session_;
    FileGroup group_;
    Storage storage_;
    Locks locks_{storage_};
    FileThread thread_;
    /// In the leader of a file that is deleted on close: its path, whatever the current directory is by then.
    std::string doomed_path_;
    std::optional<int> permissions_;
    Tuning tuning_;
    Hints assertions_;
    bool is_atomic_ = false;
    View view_;
    Count pointer_ = 0;
    SharedPointer shared_pointer_;
    std::optional<Split> split_;
    fault::JobConnection connection_{group_.members()};
};

} // namespace tutti::mpi::io
