#include "mpi/io/storage/mapped_write.hpp"

#include "datatype/cursor.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <vector>

namespace tutti::mpi::io {

bool write_mapped(Storage& storage, const FileRange& region, std::byte* data) {
    const Shape shape = region.shape();
    // A mapping cannot make the file longer, and a truncation might cut off what another process has just added.
    storage.write(Route::cached, shape.high - 1, std::span(data + region.bytes - 1, 1));

    std::vector<iovec> runs;
    runs.reserve(std::min<Count>(shape.runs, IOV_MAX));
    const Count start = shape.low - shape.low % ::sysconf(_SC_PAGESIZE);
    void* const mapping =
        ::mmap(nullptr, shape.high - start, PROT_WRITE, MAP_SHARED, storage.descriptor(Route::cached), start);
    if (mapping == MAP_FAILED)
        return false;

    // The kernel does the copying, because it gets an error on a full disk where a store of ours would get SIGBUS.
    iovec source{data, 0};
    bool is_whole = true;
    const auto scatter = [&, self = ::getpid()] {
        is_whole = is_whole &&
                   std::cmp_equal(::process_vm_readv(self, runs.data(), runs.size(), &source, 1, 0), source.iov_len);
        source = {static_cast<std::byte*>(source.iov_base) + source.iov_len, 0};
        runs.clear();
    };
    datatype::for_each_run(*region.type, region.skip, region.bytes, [&](Count displacement, Count length) {
        if (runs.size() == IOV_MAX)
            scatter();
        std::byte* const place = static_cast<std::byte*>(mapping) + (region.origin + displacement - start);
        runs.push_back({place, static_cast<std::size_t>(length)});
        source.iov_len += length;
    });
    scatter();
    ::munmap(mapping, shape.high - start);
    return is_whole;
}

} // namespace tutti::mpi::io
