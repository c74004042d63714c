#include "c/p2p/envelope.hpp"
#include "datatype/external32.hpp"

namespace tutti::c {
namespace {

enum class Use : std::uint8_t { read, write };

/// Calls `transfer` with the next `bytes` of a buffer of packed data, or a copy on the host, and moves the position
/// past them.
template <typename Transfer>
void advance(Use use, const void* packed, Count size, const char* name, CountOut position, Count bytes,
             Transfer transfer) {
    const Count start = non_negative(required(position, "position").get(), "position", ErrorClass::arg);
    if (size < 0)
        fail(ErrorClass::count, "the size of {} is {}, but must not be negative", name, size);
    if (bytes == 0)
        return;
    if (bytes > size - start)
        fail(ErrorClass::truncate, "{} bytes at position {} go beyond the {} of {}", bytes, start, size, name);
    if (!packed)
        fail(ErrorClass::arg, "{} is a null pointer", name);
    const Buffer next = datatype::classified(datatype::displace(packed, start), bytes, datatype::byte_type());
    std::vector<std::byte> on_host(next.is_contiguous() ? 0 : bytes);
    const std::span data(on_host.empty() ? next.base : on_host.data(), bytes);
    if (!on_host.empty() && use == Use::read)
        datatype::pack(*next.type, next.base, 0, data);
    transfer(data);
    if (!on_host.empty() && use == Use::write)
        datatype::unpack(*next.type, next.base, 0, data);
    position.set(start + bytes);
}

Count external_bytes(const char* representation, Count count, const datatype::Datatype& type) {
    if (text(representation, "datarep") != "external32")
        fail(ErrorClass::unsupported_datarep, R"(datarep is "{}", but only "external32" can be packed)",
             representation);
    return checked_multiply(count, datatype::external_size(type));
}

} // namespace

int Pack(const void* data, Count count, MPI_Datatype type, void* packed, Count size, CountOut position, MPI_Comm comm) {
    return guarded(comm, [&](Communicator&) {
        const Buffer from = buffer(data, count, type, "inbuf");
        advance(Use::write, packed, size, "outbuf", position, from.bytes(),
                [&](std::span<std::byte> to) { datatype::pack(*from.type, from.base, 0, to); });
    });
}

int Unpack(const void* packed, Count size, CountOut position, void* data, Count count, MPI_Datatype type,
           MPI_Comm comm) {
    return guarded(comm, [&](Communicator&) {
        const Buffer to = buffer(data, count, type, "outbuf");
        advance(Use::read, packed, size, "inbuf", position, to.bytes(),
                [&](std::span<std::byte> from) { datatype::unpack(*to.type, to.base, 0, from); });
    });
}

int Pack_size(Count count, MPI_Datatype type, MPI_Comm comm, CountOut size) {
    return guarded(comm, [&](Communicator&) {
        const Count element = object<mpi::Type>(type).layout().size();
        required(size, "size").set(checked_multiply(non_negative(count, "incount"), element));
    });
}

int Pack_external(const char* representation, const void* data, Count count, MPI_Datatype type, void* packed,
                  Count size, CountOut position) {
    return guarded([&] {
        const Buffer from = buffer(data, count, type, "inbuf");
        advance(Use::write, packed, size, "outbuf", position, external_bytes(representation, count, *from.type),
                [&](std::span<std::byte> to) { datatype::pack_external(from, to); });
    });
}

int Unpack_external(const char* representation, const void* packed, Count size, CountOut position, void* data,
                    Count count, MPI_Datatype type) {
    return guarded([&] {
        const Buffer to = buffer(data, count, type, "outbuf");
        advance(Use::read, packed, size, "inbuf", position, external_bytes(representation, count, *to.type),
                [&](std::span<std::byte> from) { datatype::unpack_external(from, to); });
    });
}

int Pack_external_size(const char* representation, Count count, MPI_Datatype handle, Count* size) {
    return guarded(handle, [&](mpi::Type& type) {
        required(size, "size") = external_bytes(representation, non_negative(count, "incount"), type.layout());
    });
}

} // namespace tutti::c
