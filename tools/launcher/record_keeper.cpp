#include "launcher/record_keeper.hpp"

#include "base/spelling.hpp"

#include <cstring>

namespace tutti::launcher {

void RecordKeeper::record_to(const std::string& path, int ranks, std::int64_t seed) {
    path_ = path;
    file_ = runtime::create_record_file(path);
    if (!os::write_all(file_, runtime::encode_record_header(ranks, seed)))
        fail_with_errno(ErrorClass::io, "cannot write the record " + in_quotes(path));
}

void RecordKeeper::append(int rank, std::string_view events) {
    if (has_failed_ || os::write_all(file_, runtime::encode_record_piece(rank, events)))
        return;
    has_failed_ = true;
    output_.report(
        fmt::format("the record {} ends here, since it cannot be written: {}", in_quotes(path_), std::strerror(errno)));
}

std::string RecordKeeper::events_of(int rank, std::uint64_t offset) const {
    constexpr std::size_t most_bytes = 4 * mib;
    if (rank < 0 || rank >= std::ssize(replayed_.events))
        fail(ErrorClass::arg, "there is no record of rank {}", rank);
    const std::string& events = replayed_.events[static_cast<std::size_t>(rank)];
    return events.substr(std::min<std::size_t>(offset, events.size()), most_bytes);
}

} // namespace tutti::launcher
