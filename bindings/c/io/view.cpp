// Views, file pointers and data representations.
#include "c/info.hpp"
#include "c/io/file.hpp"
#include "engine/progress/call.hpp"

#include <limits>

namespace tutti::c {
namespace {

using mpi::io::Representation;
using mpi::io::Whence;

Whence seek_origin(int whence) {
    if (whence == MPI_SEEK_SET)
        return Whence::start;
    if (whence == MPI_SEEK_CUR)
        return Whence::current;
    if (whence != MPI_SEEK_END)
        fail(ErrorClass::arg, "whence is {}, which is not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", whence);
    return Whence::end;
}

/// A derived type comes back as a new one, which the program frees.
MPI_Datatype type_of_view(mpi::Type& type) {
    if (!type.is_derived())
        return new_handle(Ref(&type));
    const Ref<mpi::Type> copy = make_ref<mpi::Type>(Ref(type.recipe()));
    copy->commit();
    return new_handle(copy);
}

/// Calls a function of the program's with a handle to a type, outside the engine's lock.
template <typename Callback>
void call_with(mpi::Type& type, const char* role, Callback callback) {
    const MPI_Datatype handle = new_handle(Ref(&type));
    const int code = [&] {
        const engine::Unlocked unlocked;
        return callback(handle);
    }();
    type.free_handle();
    if (code != MPI_SUCCESS)
        fail(ErrorClass::conversion, "the data representation's {} function returned {}", role, code);
}

template <typename Number>
using Conversion = int(void*, MPI_Datatype, Number, void*, MPI_Offset, void*);

template <typename Number>
Representation::Callbacks::Convert conversion_thunk(Conversion<Number>* function, void* extra_state) {
    if (!function)
        return {};
    return [=](std::byte* memory, mpi::Type& type, Count count, std::byte* stored, Count position) {
        call_with(type, "conversion", [&](MPI_Datatype handle) {
            return function(memory, handle, static_cast<Number>(count), stored, position, extra_state);
        });
    };
}

template <typename Number>
int register_datarep(const char* datarep, Conversion<Number>* read, Conversion<Number>* write,
                     MPI_Datarep_extent_function* extent, void* extra_state) {
    return without_file([&] {
        const std::string_view name = text(datarep, "datarep");
        if (name.empty() || name.size() >= MPI_MAX_DATAREP_STRING)
            fail(ErrorClass::arg, "datarep must have from 1 to {} characters", MPI_MAX_DATAREP_STRING - 1);
        if (!extent)
            fail(ErrorClass::arg, "dtype_file_extent_fn is a null pointer");
        const auto extent_thunk = [extent, extra_state](mpi::Type& type) {
            MPI_Aint bytes = 0;
            call_with(type, "extent", [&](MPI_Datatype handle) { return extent(handle, &bytes, extra_state); });
            return bytes;
        };
        Representation::add(name, {conversion_thunk(read, extra_state), conversion_thunk(write, extra_state),
                                   extent_thunk, std::numeric_limits<Number>::max()});
    });
}

} // namespace

int File_set_view(MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char* datarep,
                  MPI_Info info) {
    return on_file(fh, [&](File& file) {
        file.set_view(disp == MPI_DISPLACEMENT_CURRENT ? std::nullopt : std::optional(disp), committed_type(etype),
                      committed_type(filetype), text(datarep, "datarep"), hints(info));
    });
}

int File_get_view(MPI_File fh, MPI_Offset* disp, MPI_Datatype* etype, MPI_Datatype* filetype, char* datarep) {
    return on_file(fh, [&](File& file) {
        const mpi::io::View& view = file.view();
        required(etype, "etype");
        required(filetype, "filetype");
        required(disp, "disp") = view.displacement();
        copy_text(view.representation().name(), &required(datarep, "datarep"), MPI_MAX_DATAREP_STRING);
        *etype = type_of_view(view.etype());
        *filetype = type_of_view(view.filetype());
    });
}

int File_get_type_extent(MPI_File fh, MPI_Datatype datatype, CountOut extent) {
    return on_file(fh, [&](File& file) {
        required(extent, "extent")
            .set(file.view().representation().stored_layout(object<mpi::Type>(datatype))->extent());
    });
}

int File_get_byte_offset(MPI_File fh, MPI_Offset offset, MPI_Offset* disp) {
    return on_file(fh, [&](File& file) { required(disp, "disp") = file.view().position(offset); });
}

int File_seek(MPI_File fh, MPI_Offset offset, int whence) {
    return on_file(fh, [&](File& file) { file.seek(offset, seek_origin(whence)); });
}

int File_seek_shared(MPI_File fh, MPI_Offset offset, int whence) {
    return on_file(fh, [&](File& file) { file.seek_shared(offset, seek_origin(whence)); });
}

int File_get_position(MPI_File fh, MPI_Offset* offset) {
    return on_file(fh, [&](File& file) { required(offset, "offset") = file.pointer(); });
}

int File_get_position_shared(MPI_File fh, MPI_Offset* offset) {
    return on_file(fh, [&](File& file) { required(offset, "offset") = file.shared_pointer(); });
}

int Register_datarep(const char* datarep, MPI_Datarep_conversion_function* read, MPI_Datarep_conversion_function* write,
                     MPI_Datarep_extent_function* extent, void* extra_state) {
    return register_datarep<int>(datarep, read, write, extent, extra_state);
}

int Register_datarep_c(const char* datarep, MPI_Datarep_conversion_function_c* read,
                       MPI_Datarep_conversion_function_c* write, MPI_Datarep_extent_function* extent,
                       void* extra_state) {
    return register_datarep<MPI_Count>(datarep, read, write, extent, extra_state);
}

} // namespace tutti::c
