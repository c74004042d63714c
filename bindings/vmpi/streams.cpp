#include "base/immortal.hpp"
#include "calls.hpp"
#include "runtime/job.hpp"
#include "vmpi/stream.hpp"

#include <set>

using namespace tutti;
using namespace tutti::c_vmpi;

/// One end of a stream along a map: a reader, or a writer for each rank.
struct VMPI_Stream { // NOLINT(readability-identifier-naming): named by VMPI.h
    vmpi::StreamWriter& next_writer() {
        if (reader)
            fail(ErrorClass::arg, "the stream is open for reading");
        return writers[turn];
    }

    /// Follows each block, sent or dropped.
    void pass_turn(bool was_sent) {
        const std::size_t last = std::exchange(turn, (turn + 1) % writers.size());
        if (!was_sent && writers[last].has_reader_died())
            fail(ErrorClass::proc_failed, "rank {}, which reads the stream, has died", others[last].rank);
    }

    /// True if the stream has ended.
    bool read(VMPI_Block& block, bool waits) {
        block = {nullptr, 0, MPI_PROC_NULL};
        if (!reader)
            fail(ErrorClass::arg, "the stream is open for writing");
        if (const auto found = waits ? reader->next() : reader->try_next())
            block = {found->data.data(), found->data.size(), others[found->writer].rank};
        return !block.data && reader->has_ended();
    }

    void require_no_death(VMPI_Block& block) const {
        for (int writer = 0; writer < std::ssize(others); ++writer) {
            if (reader->state_of(writer) == vmpi::StreamReader::WriterState::died) {
                block.source = others[writer].rank;
                fail(ErrorClass::proc_failed, "rank {} died before it closed the stream", block.source);
            }
        }
    }

    std::uint64_t id = 0;
    bool is_reading = false;
    std::vector<ProcessName> others;
    std::unique_ptr<vmpi::StreamReader> reader;
    std::vector<vmpi::StreamWriter> writers;
    std::size_t turn = 0;
};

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

std::vector<ProcessName> distinct_processes(const VMPI_Map* map) {
    const runtime::Job& job = runtime::Job::current();
    const std::span ranks = ranks_of(map);
    std::vector<ProcessName> names;
    for (const int rank : std::set(ranks.begin(), ranks.end())) {
        if (rank < 0 || rank >= job.size())
            fail(ErrorClass::rank, "the map holds {}, but the job's ranks are 0 to {}", rank, job.size() - 1);
        names.push_back({job.self().job, rank});
    }
    return names;
}

/// Two streams would take each other's blocks if they had the same tag, direction and ends.
void require_unique(const VMPI_Stream& stream, int tag) {
    for (const VMPI_Stream* open : open_streams())
        if (open->id == stream.id && open->is_reading == stream.is_reading)
            for (const ProcessName other : stream.others)
                if (std::binary_search(open->others.begin(), open->others.end(), other))
                    fail(ErrorClass::tag, "a stream with tag {} and rank {} is open already", tag, other.rank);
}

Count as_count(std::size_t bytes) {
    return static_cast<Count>(std::min<std::size_t>(bytes, INT64_MAX));
}

} // namespace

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
        auto made =
            std::make_unique<VMPI_Stream>(VMPI_Stream{terms.id, mode == VMPI_STREAM_READ, distinct_processes(map)});
        require_unique(*made, tag);
        if (made->is_reading) {
            made->reader = std::make_unique<vmpi::StreamReader>(made->others, terms);
        } else {
            if (made->others.empty())
                fail(ErrorClass::arg, "the map is empty, so nothing would read the stream");
            for (const ProcessName reader : made->others)
                made->writers.emplace_back(reader, terms,
                                           mode == VMPI_STREAM_WRITE ? vmpi::WhenFull::wait : vmpi::WhenFull::drop);
        }
        open_streams().insert(made.get());
        *stream = made.release();
    });
}

int VMPI_Stream_close(VMPI_Stream** stream) {
    return guarded(__func__, [&] {
        const std::unique_ptr<VMPI_Stream> closing(&checked(required(stream, "stream")));
        open_streams().erase(std::exchange(*stream, nullptr));
        if (closing->reader)
            closing->reader->close();
        for (vmpi::StreamWriter& writer : closing->writers)
            writer.close();
    });
}

int VMPI_Stream_write(VMPI_Stream* stream, const void* data, size_t bytes) {
    return guarded(__func__, [&] {
        const auto* first = static_cast<const std::byte*>(data);
        if (bytes > 0)
            required(first, "data");
        const bool was_sent = checked(stream).next_writer().write({first, bytes});
        stream->pass_turn(was_sent);
    });
}

int VMPI_Stream_reserve(VMPI_Stream* stream, void** block) {
    return guarded(__func__, [&] {
        required(block, "block") = nullptr;
        *block = checked(stream).next_writer().reserve().data();
        if (!*block)
            stream->pass_turn(false);
    });
}

int VMPI_Stream_commit(VMPI_Stream* stream, size_t bytes) {
    return guarded(__func__, [&] {
        checked(stream).next_writer().commit(as_count(bytes));
        stream->pass_turn(true);
    });
}

int VMPI_Stream_read(VMPI_Stream* stream, VMPI_Block* block) {
    return guarded(__func__, [&] {
        if (checked(stream).read(required(block, "block"), true))
            stream->require_no_death(*block);
    });
}

int VMPI_Stream_try_read(VMPI_Stream* stream, VMPI_Block* block, int* ended) {
    return guarded(__func__, [&] {
        required(ended, "ended") = 0;
        *ended = checked(stream).read(required(block, "block"), false);
        if (*ended)
            stream->require_no_death(*block);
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
