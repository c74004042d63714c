// Opening and closing a file, and its size, hints and atomicity.
#include "mpi/io/file.hpp"

#include "engine/call.hpp"
#include "mpi/memory_kinds.hpp"
#include "os/system.hpp"

#include <fcntl.h>

namespace tutti::mpi::io {
namespace {

void check(const Mode& mode) {
    const auto forbid = [&](bool is_wrong, const char* reason) {
        if (is_wrong)
            fail(ErrorClass::amode, "amode is {}, which {}", mode.amode, reason);
    };
    forbid(mode.has_unknown, "has bits that are no file mode");
    forbid(mode.read_only + mode.write_only + mode.read_write != 1,
           "does not have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    forbid(mode.read_only && (mode.create || mode.exclusive), "has MPI_MODE_RDONLY with MPI_MODE_CREATE or _EXCL");
    forbid(mode.read_write && mode.sequential, "has MPI_MODE_RDWR with MPI_MODE_SEQUENTIAL");
}

const Members& members_of(const Communicator& comm) {
    if (comm.is_inter())
        fail(ErrorClass::comm, "a file cannot be opened on an intercommunicator");
    return comm.local();
}

/// What the leader tells the others when a file opens.
struct Opening {
    Tuning tuning;
    Count shared_pointer_address;
    Count first_offset;
};

} // namespace

ErrorSink& File::null() {
    static ErrorSink* const sink = [] {
        auto* made = new ErrorSink;
        made->retain();
        made->set_errhandler(&Errhandler::predefined(PredefinedErrhandler::mpi_errors_return));
        return made;
    }();
    return *sink;
}

void File::remove(std::string_view name) {
    const engine::Unlocked unlocked;
    remove_file(path_of(name));
}

File::File(Communicator& comm, std::string_view name, const Mode& mode, const Hints& hints)
    : name_(name), mode_(mode), session_(comm.session()), crew_(members_of(comm), comm.next_derived_id()),
      permissions_(mode.create ? permissions_in(hints) : std::nullopt) {
    inherit_errhandler(null());
    crew_.require_same(mode.amode, "amode");
    check(mode);

    // The leader goes first, because only one can create the file.
    const Opening opening = crew_.ask_leader([&] {
        Opening made{{}, crew_.size() > 1 ? shared_pointer_.host(crew_.members()) : 0, 0};
        open_storage();
        made.tuning = Tuning(crew_.size(), storage_.is_local());
        made.tuning.apply(hints, crew_.size());
        if (mode.append)
            shared_pointer_.store(made.first_offset = size());
        return made;
    });
    crew_.together([&] {
        if (!crew_.is_leader())
            open_storage();
    });
    tuning_ = opening.tuning;
    accept_asserted_memory_kinds(hints, assertions_);
    pointer_ = opening.first_offset;
    shared_pointer_.attach(crew_.members()[0], opening.shared_pointer_address);
}

void File::open_storage() {
    const std::string path = path_of(name_);
    int flags = mode_.read_only ? O_RDONLY : (mode_.write_only ? O_WRONLY : O_RDWR);
    // Ranks may name different files, one on each node's own disk, so each may have to create its own.
    if (mode_.create)
        flags |= O_CREAT | (mode_.exclusive && crew_.is_leader() ? O_EXCL : 0);
    if (mode_.delete_on_close && crew_.is_leader())
        doomed_path_ = path.starts_with('/') ? path : os::current_directory() + '/' + path;
    const engine::Unlocked unlocked;
    storage_.open(path, flags, permissions_.value_or(0666));
}

void File::close() {
    Trouble trouble;
    trouble.attempt([&] {
        crew_.together([&] {
            const engine::Unlocked unlocked;
            storage_.close();
        });
    });
    if (mode_.delete_on_close)
        crew_.by_leader([&] { remove(doomed_path_); });
    if (trouble)
        throw Error(trouble.error());
}

Count File::size() const {
    const engine::Unlocked unlocked;
    return storage_.size();
}

void File::check_new_size(Count bytes) {
    crew_.require_same(bytes, "size");
    if (bytes < 0)
        fail(ErrorClass::arg, "size is {}, but must not be negative", bytes);
    require_writable();
    require_random_access();
}

void File::resize(Count bytes) {
    check_new_size(bytes);
    crew_.by_leader([&] {
        const engine::Unlocked unlocked;
        storage_.resize(bytes);
    });
}

void File::preallocate(Count bytes) {
    check_new_size(bytes);
    crew_.by_leader([&] {
        const engine::Unlocked unlocked;
        storage_.preallocate(bytes);
    });
}

void File::sync() {
    crew_.together([&] {
        require_no_split();
        const engine::Unlocked unlocked;
        if (!mode_.read_only)
            storage_.sync();
    });
}

Hints File::hints() const {
    Hints used = tuning_.to_hints();
    used.set("filename", name_);
    if (permissions_)
        used.set("file_perm", fmt::format("{:04o}", *permissions_));
    used.set(memory_kinds_key, memory_kinds_of(session_.get()));
    accept_asserted_memory_kinds(assertions_, used);
    return used;
}

void File::set_hints(const Hints& hints) {
    tuning_ = crew_.ask_leader([&] {
        Tuning changed = tuning_;
        changed.apply(hints, crew_.size());
        return changed;
    });
    accept_asserted_memory_kinds(hints, assertions_);
}

void File::set_atomic(bool is_atomic) {
    crew_.require_same(is_atomic, "flag");
    is_atomic_ = is_atomic;
}

void File::require_writable() const {
    if (mode_.read_only)
        fail(ErrorClass::read_only, "\"{}\" was opened with MPI_MODE_RDONLY", name_);
}

void File::require_random_access() const {
    if (mode_.sequential)
        fail(ErrorClass::unsupported_operation, "\"{}\" was opened with MPI_MODE_SEQUENTIAL", name_);
}

} // namespace tutti::mpi::io
