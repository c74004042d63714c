#include "base/immortal.hpp"
#include "runtime/job.hpp"
#include "stream_end.hpp"

#include <set>

using namespace tutti;
using namespace tutti::c_vmpi;

namespace {

std::set<const VMPI_Stream*>& open_streams() {
    static Immortal<std::set<const VMPI_Stream*>> streams;
    return *streams;
}

template <typename Stream>
Stream& checked(Stream* stream) {
    if (!open_streams().contains(stream))
        fail(ErrorClass::arg, "the stream is not open");
    return *stream;
}

std::vector<ProcessName> distinct_processes(std::span<const int> ranks) {
    const runtime::Job& job = runtime::Job::current();
    std::vector<ProcessName> names;
    for (const int rank : std::set(ranks.begin(), ranks.end())) {
        if (rank < 0 || rank >= job.size())
            fail(ErrorClass::rank, "the map holds {}, but the job's ranks are 0 to {}", rank, job.size() - 1);
        names.push_back({job.self().job, rank});
    }
    return names;
}

/// Two streams would take each other's blocks if they had the same tag, direction and ends.
void require_unique(std::uint64_t id, bool is_reading, std::span<const int> ranks, int tag) {
    for (const VMPI_Stream* open : open_streams())
        if (open->id == id && (open->reader != nullptr) == is_reading)
            for (const ProcessName other : distinct_processes(ranks))
                if (std::binary_search(open->others.begin(), open->others.end(), other))
                    fail(ErrorClass::tag, "a stream with tag {} and rank {} is open already", tag, other.rank);
}

/// Precedes a block's sending.
profile::Act next_block_of(VMPI_Stream& stream, std::size_t bytes) {
    stream.next_writer();
    return {stream.id, static_cast<Count>(bytes), stream.others[stream.turn].rank};
}

void note_read(const RecordedCall& call, const VMPI_Stream& stream, const VMPI_Block& block) {
    if (block.data)
        call.note(profile::Deed::received, {stream.id, static_cast<Count>(block.bytes), block.source});
}

Count as_count(std::size_t bytes) {
    return static_cast<Count>(std::min<std::size_t>(bytes, INT64_MAX));
}

} // namespace

VMPI_Stream::VMPI_Stream(std::span<const int> ranks, const vmpi::StreamTerms& terms, VMPI_Stream_mode mode)
    : id(terms.id), others(distinct_processes(ranks)) {
    if (mode == VMPI_STREAM_READ) {
        reader = std::make_unique<vmpi::StreamReader>(others, terms);
        return;
    }
    if (others.empty())
        fail(ErrorClass::arg, "the map is empty, so nothing would read the stream");
    for (const ProcessName other : others)
        writers.emplace_back(other, terms, mode == VMPI_STREAM_WRITE ? vmpi::WhenFull::wait : vmpi::WhenFull::drop);
}

VMPI_Stream* tutti::c_vmpi::hand_out(std::unique_ptr<VMPI_Stream> stream) {
    open_streams().insert(stream.get());
    return stream.release();
}

int VMPI_Stream_open(const VMPI_Map* map, int tag, VMPI_Stream_mode mode, size_t block_bytes, int credits,
                     VMPI_Stream** stream) {
    return guarded(__func__, [&] {
        required(stream, "stream") = nullptr;
        const vmpi::StreamTerms terms{partitions().id_for(vmpi::Partitions::Use::stream, tag), as_count(block_bytes),
                                      credits};
        if (tag < 0)
            fail(ErrorClass::tag, "the tag is {}, but must not be negative", tag);
        if (const int number = std::bit_cast<int>(mode); number < 0 || number > VMPI_STREAM_WRITE_OR_DROP)
            fail(ErrorClass::arg, "the mode is {}, which is no VMPI_Stream_mode", number);
        require_unique(terms.id, mode == VMPI_STREAM_READ, ranks_of(map), tag);
        *stream = hand_out(std::make_unique<VMPI_Stream>(ranks_of(map), terms, mode));
    });
}

int VMPI_Stream_close(VMPI_Stream** stream) {
    const RecordedCall call(__func__, Category::setup);
    return guarded(__func__, [&] {
        const std::unique_ptr<VMPI_Stream> closing(&checked(required(stream, "stream")));
        open_streams().erase(std::exchange(*stream, nullptr));
        closing->close();
    });
}

int VMPI_Stream_write(VMPI_Stream* stream, const void* data, size_t bytes) {
    const RecordedCall call(__func__, Category::point_to_point);
    return guarded(__func__, [&] {
        const auto* first = static_cast<const std::byte*>(data);
        if (bytes > 0)
            required(first, "data");
        const profile::Act block = next_block_of(checked(stream), bytes);
        if (stream->write({first, bytes}))
            call.note(profile::Deed::sent, block);
    });
}

int VMPI_Stream_reserve(VMPI_Stream* stream, void** block) {
    const RecordedCall call(__func__, Category::point_to_point);
    return guarded(__func__, [&] {
        required(block, "block") = nullptr;
        *block = checked(stream).next_writer().reserve().data();
        if (!*block)
            stream->pass_turn(false);
    });
}

int VMPI_Stream_commit(VMPI_Stream* stream, size_t bytes) {
    const RecordedCall call(__func__, Category::point_to_point);
    return guarded(__func__, [&] {
        const profile::Act block = next_block_of(checked(stream), bytes);
        stream->next_writer().commit(as_count(bytes));
        stream->pass_turn(true);
        call.note(profile::Deed::sent, block);
    });
}

int VMPI_Stream_read(VMPI_Stream* stream, VMPI_Block* block) {
    const RecordedCall call(__func__, Category::point_to_point);
    return guarded(__func__, [&] {
        if (checked(stream).read(required(block, "block"), true))
            stream->require_no_death(*block);
        note_read(call, *stream, *block);
    });
}

int VMPI_Stream_try_read(VMPI_Stream* stream, VMPI_Block* block, int* ended) {
    const RecordedCall call(__func__, Category::point_to_point);
    return guarded(__func__, [&] {
        required(ended, "ended") = 0;
        *ended = checked(stream).read(required(block, "block"), false);
        if (*ended)
            stream->require_no_death(*block);
        note_read(call, *stream, *block);
    });
}

int VMPI_Stream_dropped(const VMPI_Stream* stream, long long* count) {
    return guarded(__func__, [&] {
        required(count, "count") = 0;
        for (const vmpi::StreamWriter& writer : checked(stream).writers)
            *count += writer.dropped();
        for (int writer = 0; stream->reader && writer < std::ssize(stream->others); ++writer)
            *count += stream->reader->dropped_by(writer);
    });
}
