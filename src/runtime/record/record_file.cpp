#include "runtime/record/record_file.hpp"

#include "base/spelling.hpp"
#include "base/text_hash.hpp"
#include "base/wire.hpp"
#include "runtime/record/event.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tutti::runtime {
namespace {

constexpr std::string_view magic = "TUTTIREC";
constexpr std::uint32_t format_version = 1;
constexpr std::size_t file_head_bytes = 12;
constexpr std::size_t piece_head_bytes = 16;
/// In place of a rank, for the piece that describes the run.
constexpr std::int32_t whole_run = -1;

std::uint32_t checksum_of(std::string_view bytes) {
    return static_cast<std::uint32_t>(mix_text(0, bytes));
}

std::string head_of(const os::Descriptor& file) {
    std::string head(file_head_bytes, '\0');
    head.resize(static_cast<std::size_t>(std::max<ssize_t>(::pread(file.get(), head.data(), head.size(), 0), 0)));
    return head;
}

struct Piece {
    std::int32_t rank = 0;
    std::string_view bytes;
};

/// Nothing at the end, or where the file is cut short. The head has a checksum of its own, or a wrong length would pass
/// for that.
std::optional<Piece> take_piece(std::string_view& rest) {
    if (rest.size() < piece_head_bytes)
        return {};
    std::int32_t rank = 0;
    std::uint32_t length = 0;
    std::uint32_t sum = 0;
    std::uint32_t head_sum = 0;
    wire::Reader(rest).get_all(rank, length, sum, head_sum);
    const std::string_view bytes = rest.substr(piece_head_bytes, length);
    if (head_sum != checksum_of(rest.substr(0, piece_head_bytes - sizeof head_sum)) ||
        (bytes.size() == length && sum != checksum_of(bytes)))
        fail(ErrorClass::bad_file, "a checksum fails {} bytes before its end", rest.size());
    if (bytes.size() < length)
        return {};
    rest.remove_prefix(piece_head_bytes + length);
    return Piece{rank, bytes};
}

Record decode_pieces(std::string_view rest) {
    const std::optional<Piece> run = take_piece(rest);
    if (!run || run->rank != whole_run)
        fail(ErrorClass::bad_file, "it does not say what was run");
    Record record;
    std::int32_t ranks = 0;
    wire::Reader(run->bytes).get_all(ranks, record.seed);
    if (ranks < 1 || ranks > most_ranks || record.seed < no_shuffle)
        fail(ErrorClass::bad_file, "it has {} ranks and the seed {}", ranks, record.seed);
    record.events.resize(static_cast<std::size_t>(ranks));
    while (const std::optional<Piece> piece = take_piece(rest)) {
        if (piece->rank < 0 || piece->rank >= ranks)
            fail(ErrorClass::bad_file, "it has events of rank {} among {}", piece->rank, ranks);
        record.events[static_cast<std::size_t>(piece->rank)] += piece->bytes;
    }
    for (const std::string& events : record.events)
        RankRecord::decode(events);
    return record;
}

} // namespace

Record Record::read(const std::string& path) {
    const auto file = os::Descriptor::checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                                              "open the record " + in_quotes(path));
    const std::string head = head_of(file);
    if (head.size() < file_head_bytes || !head.starts_with(magic))
        fail(ErrorClass::bad_file, "{} is not a record; mpiexec --record FILE makes one", in_quotes(path));
    if (const auto version = wire::decode<std::uint32_t>(head.substr(magic.size())); version != format_version)
        fail(ErrorClass::bad_file, "the record {} has format {}, but this Tutti reads format {}", in_quotes(path),
             version, format_version);
    try {
        const std::string bytes = os::read_file(path);
        return decode_pieces(std::string_view(bytes).substr(std::min(file_head_bytes, bytes.size())));
    } catch (const Error& error) {
        fail(ErrorClass::bad_file, "the record {} is damaged: {}", in_quotes(path), error.what());
    }
}

os::Descriptor create_record_file(const std::string& path) {
    const std::string action = "write the record " + in_quotes(path);
    auto file = os::Descriptor::checked(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666), action);
    if (struct stat status{}; ::fstat(file.get(), &status) == 0 && status.st_size > 0) {
        if (!head_of(file).starts_with(magic))
            fail(ErrorClass::file_exists, "{} exists and is not a record; give the record another name",
                 in_quotes(path));
        if (::ftruncate(file.get(), 0) != 0)
            fail_with_errno(ErrorClass::io, "cannot " + action);
    }
    return file;
}

std::string encode_record_header(int ranks, std::int64_t seed) {
    return std::string(magic) + wire::encode(format_version) +
           encode_record_piece(whole_run, wire::encode(ranks, seed));
}

std::string encode_record_piece(int rank, std::string_view events) {
    std::string piece = wire::encode(rank, static_cast<std::uint32_t>(events.size()), checksum_of(events));
    return piece.append(wire::encode(checksum_of(piece))).append(events);
}

} // namespace tutti::runtime
