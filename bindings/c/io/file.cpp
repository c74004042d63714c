// Opening, closing and describing files, and their error handlers.
#include "c/io/file.hpp"

#include "c/errors/errhandler.hpp"
#include "c/info.hpp"

namespace tutti::c {
namespace {

mpi::io::Mode file_mode(int amode) {
    constexpr int known = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL |
                          MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND;
    const auto has = [&](int bits) { return (amode & bits) != 0; };
    return {.amode = amode,
            .has_unknown = has(~known),
            .read_only = has(MPI_MODE_RDONLY),
            .write_only = has(MPI_MODE_WRONLY),
            .read_write = has(MPI_MODE_RDWR),
            .create = has(MPI_MODE_CREATE),
            .exclusive = has(MPI_MODE_EXCL),
            .delete_on_close = has(MPI_MODE_DELETE_ON_CLOSE),
            .sequential = has(MPI_MODE_SEQUENTIAL),
            .append = has(MPI_MODE_APPEND)};
}

/// MPI_FILE_NULL has an error handler too.
template <typename Body>
int on_file_or_null(MPI_File handle, Body body) {
    if (handle == MPI_FILE_NULL)
        return without_file([&] { body(File::null()); });
    return on_file(handle, [&](File& file) { body(file); });
}

} // namespace

int File_open(MPI_Comm comm, const char* filename, int amode, MPI_Info info, MPI_File* fh) {
    return without_file([&] {
        required(fh, "fh") = MPI_FILE_NULL;
        auto& on = object<mpi::Communicator>(comm);
        *fh = new_handle(make_ref<File>(on, text(filename, "filename"), file_mode(amode), hints(info)));
    });
}

int File_close(MPI_File* fh) {
    if (!fh)
        return without_file([&] { required(fh, "fh"); });
    return on_file(*fh, [&](File& file) {
        // The file is closed even if that fails.
        free_handle(file, *fh);
        file.close();
    });
}

int File_delete(const char* filename, MPI_Info info) {
    return without_file([&] {
        hints(info);
        File::remove(text(filename, "filename"));
    });
}

int File_set_size(MPI_File fh, MPI_Offset size) {
    return on_file(fh, [&](File& file) { file.resize(size); });
}

int File_preallocate(MPI_File fh, MPI_Offset size) {
    return on_file(fh, [&](File& file) { file.preallocate(size); });
}

int File_get_size(MPI_File fh, MPI_Offset* size) {
    return on_file(fh, [&](File& file) { required(size, "size") = file.size(); });
}

int File_sync(MPI_File fh) {
    return on_file(fh, [&](File& file) { file.sync(); });
}

int File_get_group(MPI_File fh, MPI_Group* group) {
    return on_file(fh, [&](File& file) {
        MPI_Group& handle = required(group, "group");
        handle = new_handle(file.group());
    });
}

int File_get_amode(MPI_File fh, int* amode) {
    return on_file(fh, [&](File& file) { required(amode, "amode") = file.mode().amode; });
}

int File_set_info(MPI_File fh, MPI_Info info) {
    return on_file(fh, [&](File& file) { file.set_hints(hints(info)); });
}

int File_get_info(MPI_File fh, MPI_Info* info_used) {
    return on_file(fh, [&](File& file) {
        MPI_Info& handle = required(info_used, "info_used");
        handle = new_info(file.hints());
    });
}

int File_set_atomicity(MPI_File fh, int flag) {
    return on_file(fh, [&](File& file) { file.set_atomic(flag != 0); });
}

int File_get_atomicity(MPI_File fh, int* flag) {
    return on_file(fh, [&](File& file) { required(flag, "flag") = file.is_atomic(); });
}

int File_create_errhandler(MPI_File_errhandler_function* function, MPI_Errhandler* errhandler) {
    return create_errhandler<File>(function, errhandler);
}

int File_set_errhandler(MPI_File fh, MPI_Errhandler errhandler) {
    return on_file_or_null(fh, [&](mpi::ErrorSink& sink) { sink.set_errhandler(errhandler_for<File>(errhandler)); });
}

int File_get_errhandler(MPI_File fh, MPI_Errhandler* errhandler) {
    return on_file_or_null(fh, [&](mpi::ErrorSink& sink) {
        MPI_Errhandler& handle = required(errhandler, "errhandler");
        handle = new_handle(Ref(&sink.errhandler()));
    });
}

int File_call_errhandler(MPI_File fh, int errorcode) {
    return on_file_or_null(fh, [&](mpi::ErrorSink& sink) { invoke_errhandler(sink, errorcode); });
}

} // namespace tutti::c
