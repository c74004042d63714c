// Reads and writes: each way to place an access, with each way to run it.
#include "c/io/file.hpp"
#include "c/p2p/envelope.hpp"
#include "mpi/request.hpp"

namespace tutti::c {
namespace {

using mpi::io::Access;
using mpi::io::Direction;

enum class Company { alone, together };
enum class Origin { offset, pointer, shared_pointer };

/// The arguments that every read and write has.
struct Wanted {
    Direction direction;
    const void* data;
    Count count;
    MPI_Datatype type;
    Origin start = Origin::pointer;
    Count offset = 0;

    Wanted at(Count explicit_offset) const { return {direction, data, count, type, Origin::offset, explicit_offset}; }
    Wanted shared() const { return {direction, data, count, type, Origin::shared_pointer}; }
};

Wanted reading(void* data, Count count, MPI_Datatype type) {
    return {Direction::read, data, count, type};
}

Wanted writing(const void* data, Count count, MPI_Datatype type) {
    return {Direction::write, data, count, type};
}

Access place(File& file, const Wanted& wanted, Company company) {
    mpi::Type& type = committed_type(wanted.type);
    const mpi::io::Data data{buffer(wanted.data, wanted.count, type), &type};
    if (wanted.start == Origin::offset)
        return file.at_offset(wanted.offset, wanted.direction, data);
    if (wanted.start == Origin::pointer)
        return file.at_pointer(wanted.direction, data);
    return company == Company::alone ? file.at_shared_pointer(wanted.direction, data)
                                     : file.in_rank_order(wanted.direction, data);
}

void run(File& file, const Wanted& wanted, Company company, mpi::Status& status) {
    const Access access = place(file, wanted, company);
    if (company == Company::alone)
        access.run_alone(status);
    else
        engine::run(access.run_together(file.file_group(), status));
}

int blocking(MPI_File fh, const Wanted& wanted, Company company, MPI_Status* status) {
    return on_file(fh, [&](File& file) {
        with_status(status, [&](mpi::Status& outcome) { run(file, wanted, company, outcome); });
    });
}

int nonblocking(MPI_File fh, const Wanted& wanted, Company company, MPI_Request* request) {
    return on_file(fh, [&](File& file) {
        MPI_Request& handle = required(request, "request");
        mpi::io::FileGroup* group = company == Company::together ? &file.file_group() : nullptr;
        handle = new_handle(place(file, wanted, company).start(file, file.thread(), group));
    });
}

int begin_split(MPI_File fh, const Wanted& wanted) {
    return on_file(fh, [&](File& file) {
        file.require_no_split();
        mpi::Status outcome;
        run(file, wanted, Company::together, outcome);
        file.begin_split(wanted.direction, outcome);
    });
}

int end_split(MPI_File fh, Direction direction, MPI_Status* status) {
    return on_file(fh, [&](File& file) {
        with_status(status, [&](mpi::Status& outcome) { outcome = file.end_split(direction); });
    });
}

} // namespace

int File_read(MPI_File fh, void* buf, Count count, MPI_Datatype type, MPI_Status* status) {
    return blocking(fh, reading(buf, count, type), Company::alone, status);
}

int File_iread(MPI_File fh, void* buf, Count count, MPI_Datatype type, MPI_Request* request) {
    return nonblocking(fh, reading(buf, count, type), Company::alone, request);
}

int File_read_all(MPI_File fh, void* buf, Count count, MPI_Datatype type, MPI_Status* status) {
    return blocking(fh, reading(buf, count, type), Company::together, status);
}

int File_iread_all(MPI_File fh, void* buf, Count count, MPI_Datatype type, MPI_Request* request) {
    return nonblocking(fh, reading(buf, count, type), Company::together, request);
}

int File_read_all_begin(MPI_File fh, void* buf, Count count, MPI_Datatype type) {
    return begin_split(fh, reading(buf, count, type));
}

int File_read_all_end(MPI_File fh, void*, MPI_Status* status) {
    return end_split(fh, Direction::read, status);
}

int File_read_at(MPI_File fh, MPI_Offset offset, void* buf, Count count, MPI_Datatype type, MPI_Status* status) {
    return blocking(fh, reading(buf, count, type).at(offset), Company::alone, status);
}

int File_iread_at(MPI_File fh, MPI_Offset offset, void* buf, Count count, MPI_Datatype type, MPI_Request* request) {
    return nonblocking(fh, reading(buf, count, type).at(offset), Company::alone, request);
}

int File_read_at_all(MPI_File fh, MPI_Offset offset, void* buf, Count count, MPI_Datatype type, MPI_Status* status) {
    return blocking(fh, reading(buf, count, type).at(offset), Company::together, status);
}

int File_iread_at_all(MPI_File fh, MPI_Offset offset, void* buf, Count count, MPI_Datatype type, MPI_Request* request) {
    return nonblocking(fh, reading(buf, count, type).at(offset), Company::together, request);
}

int File_read_at_all_begin(MPI_File fh, MPI_Offset offset, void* buf, Count count, MPI_Datatype type) {
    return begin_split(fh, reading(buf, count, type).at(offset));
}

int File_read_at_all_end(MPI_File fh, void*, MPI_Status* status) {
    return end_split(fh, Direction::read, status);
}

int File_read_shared(MPI_File fh, void* buf, Count count, MPI_Datatype type, MPI_Status* status) {
    return blocking(fh, reading(buf, count, type).shared(), Company::alone, status);
}

int File_iread_shared(MPI_File fh, void* buf, Count count, MPI_Datatype type, MPI_Request* request) {
    return nonblocking(fh, reading(buf, count, type).shared(), Company::alone, request);
}

int File_read_ordered(MPI_File fh, void* buf, Count count, MPI_Datatype type, MPI_Status* status) {
    return blocking(fh, reading(buf, count, type).shared(), Company::together, status);
}

int File_read_ordered_begin(MPI_File fh, void* buf, Count count, MPI_Datatype type) {
    return begin_split(fh, reading(buf, count, type).shared());
}

int File_read_ordered_end(MPI_File fh, void*, MPI_Status* status) {
    return end_split(fh, Direction::read, status);
}

int File_write(MPI_File fh, const void* buf, Count count, MPI_Datatype type, MPI_Status* status) {
    return blocking(fh, writing(buf, count, type), Company::alone, status);
}

int File_iwrite(MPI_File fh, const void* buf, Count count, MPI_Datatype type, MPI_Request* request) {
    return nonblocking(fh, writing(buf, count, type), Company::alone, request);
}

int File_write_all(MPI_File fh, const void* buf, Count count, MPI_Datatype type, MPI_Status* status) {
    return blocking(fh, writing(buf, count, type), Company::together, status);
}

int File_iwrite_all(MPI_File fh, const void* buf, Count count, MPI_Datatype type, MPI_Request* request) {
    return nonblocking(fh, writing(buf, count, type), Company::together, request);
}

int File_write_all_begin(MPI_File fh, const void* buf, Count count, MPI_Datatype type) {
    return begin_split(fh, writing(buf, count, type));
}

int File_write_all_end(MPI_File fh, const void*, MPI_Status* status) {
    return end_split(fh, Direction::write, status);
}

int File_write_at(MPI_File fh, MPI_Offset offset, const void* buf, Count count, MPI_Datatype type, MPI_Status* status) {
    return blocking(fh, writing(buf, count, type).at(offset), Company::alone, status);
}

int File_iwrite_at(MPI_File fh, MPI_Offset offset, const void* buf, Count count, MPI_Datatype type,
                   MPI_Request* request) {
    return nonblocking(fh, writing(buf, count, type).at(offset), Company::alone, request);
}

int File_write_at_all(MPI_File fh, MPI_Offset offset, const void* buf, Count count, MPI_Datatype type,
                      MPI_Status* status) {
    return blocking(fh, writing(buf, count, type).at(offset), Company::together, status);
}

int File_iwrite_at_all(MPI_File fh, MPI_Offset offset, const void* buf, Count count, MPI_Datatype type,
                       MPI_Request* request) {
    return nonblocking(fh, writing(buf, count, type).at(offset), Company::together, request);
}

int File_write_at_all_begin(MPI_File fh, MPI_Offset offset, const void* buf, Count count, MPI_Datatype type) {
    return begin_split(fh, writing(buf, count, type).at(offset));
}

int File_write_at_all_end(MPI_File fh, const void*, MPI_Status* status) {
    return end_split(fh, Direction::write, status);
}

int File_write_shared(MPI_File fh, const void* buf, Count count, MPI_Datatype type, MPI_Status* status) {
    return blocking(fh, writing(buf, count, type).shared(), Company::alone, status);
}

int File_iwrite_shared(MPI_File fh, const void* buf, Count count, MPI_Datatype type, MPI_Request* request) {
    return nonblocking(fh, writing(buf, count, type).shared(), Company::alone, request);
}

int File_write_ordered(MPI_File fh, const void* buf, Count count, MPI_Datatype type, MPI_Status* status) {
    return blocking(fh, writing(buf, count, type).shared(), Company::together, status);
}

int File_write_ordered_begin(MPI_File fh, const void* buf, Count count, MPI_Datatype type) {
    return begin_split(fh, writing(buf, count, type).shared());
}

int File_write_ordered_end(MPI_File fh, const void*, MPI_Status* status) {
    return end_split(fh, Direction::write, status);
}

} // namespace tutti::c
