#pragma once

#include "calls.hpp"
#include "vmpi/stream.hpp"

/// One end of a stream along a map: a reader, or a writer for each rank.
struct VMPI_Stream { // NOLINT(readability-identifier-naming): named by VMPI.h
    /// The ranks are the job's.
    VMPI_Stream(std::span<const int> ranks, const tutti::vmpi::StreamTerms& terms, VMPI_Stream_mode mode);

    tutti::vmpi::StreamWriter& next_writer() {
        if (reader)
            tutti::fail(tutti::ErrorClass::arg, "the stream is open for reading");
        return writers[turn];
    }

    /// False if the block was dropped.
    bool write(std::span<const std::byte> block) {
        const bool was_sent = next_writer().write(block);
        pass_turn(was_sent);
        return was_sent;
    }

    void close() {
        if (reader)
            reader->close();
        for (tutti::vmpi::StreamWriter& writer : writers)
            writer.close();
    }

    /// Follows each block, sent or dropped.
    void pass_turn(bool was_sent) {
        const std::size_t last = std::exchange(turn, (turn + 1) % writers.size());
        if (!was_sent && writers[last].has_reader_died())
            tutti::fail(tutti::ErrorClass::proc_failed, "rank {}, which reads the stream, has died", others[last].rank);
    }

    /// True if the stream has ended.
    bool read(VMPI_Block& block, bool waits) {
        block = {nullptr, 0, MPI_PROC_NULL};
        if (!reader)
            tutti::fail(tutti::ErrorClass::arg, "the stream is open for writing");
        if (const auto found = waits ? reader->next() : reader->try_next())
            block = {found->data.data(), found->data.size(), others[found->writer].rank};
        return !block.data && reader->has_ended();
    }

    void require_no_death(VMPI_Block& block) const {
        for (int writer = 0; writer < std::ssize(others); ++writer) {
            if (reader->state_of(writer) == tutti::vmpi::StreamReader::WriterState::died) {
                block.source = others[writer].rank;
                tutti::fail(tutti::ErrorClass::proc_failed, "rank {} died before it closed the stream", block.source);
            }
        }
    }

    std::uint64_t id = 0;
    std::vector<tutti::ProcessName> others;
    std::unique_ptr<tutti::vmpi::StreamReader> reader;
    std::vector<tutti::vmpi::StreamWriter> writers;
    std::size_t turn = 0;
};

namespace tutti::c_vmpi {

/// Lets the program use the stream, until it closes it.
VMPI_Stream* hand_out(std::unique_ptr<VMPI_Stream> stream);

} // namespace tutti::c_vmpi
