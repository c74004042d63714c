#include "base/error.hpp"
#include "runtime/record/event.hpp"
#include "runtime/record/record_file.hpp"

#include <gtest/gtest.h>

#include <random>

namespace tutti::runtime {
namespace {

/// Users keep records, so these bytes must stay readable.
constexpr std::string_view version_1 =
    "545554544952454301000000ffffffff0c000000a8223797718b3214020000001100000000000000"
    "01000000240000006166c0bb58808faa00b424084d50495f52656376022f6103ac0201020700040501c0843d0201020003040905";

std::string events_of_a_rank() {
    std::string events;
    put_site(events, {"MPI_Recv", {"/a", 0x1234}});
    put_match(events, {.transfer = 300, .site = 1, .source = 2, .tag = 7, .sender = -1, .send_site = 4, .round = 5});
    put_misses(events, 1'000'000);
    put_outcome(events, 1, std::array{0, 3});
    put_cancellation(events, 9);
    put_finalize(events);
    return events;
}

std::string sound_file() {
    return encode_record_header(2, 17) + encode_record_piece(1, events_of_a_rank());
}

Record read_bytes(std::string_view bytes) {
    const os::Descriptor file = os::make_memory_file();
    os::write_all(file, bytes);
    return Record::read(path_of(file));
}

TEST(Record, KeepsTheFormatOfVersion1) {
    std::string digits;
    for (const char byte : sound_file())
        digits += fmt::format("{:02x}", static_cast<std::uint8_t>(byte));
    EXPECT_EQ(digits, version_1);
    const Record record = read_bytes(sound_file());
    const RankRecord rank = RankRecord::decode(record.events.at(1));
    EXPECT_EQ(record.seed, 17);
    EXPECT_EQ(rank.site(1), (CallSite{"MPI_Recv", {"/a", 0x1234}}));
    const Match& match = rank.matches.at(0);
    EXPECT_EQ(std::tie(match.transfer, match.source, match.tag, match.sender), std::tuple(300U, 2, 7, -1));
    EXPECT_EQ(rank.choices.at(0).misses, 1'000'000U);
    EXPECT_EQ(rank.choices.at(0).outcome, (std::vector{0, 3}));
    EXPECT_EQ(rank.cancellations, std::vector<std::uint64_t>{9});
    EXPECT_TRUE(rank.is_whole);
}

TEST(Record, IsRefusedIfAnyByteHasChanged) {
    for (std::size_t place = 0; place < sound_file().size(); ++place) {
        std::string bytes = sound_file();
        bytes[place] ^= 16;
        EXPECT_THROW(read_bytes(bytes), Error) << place;
    }
}

TEST(Record, MayEndAnywhereAfterItsHeader) {
    for (std::size_t size = encode_record_header(2, 17).size(); size < sound_file().size(); ++size)
        EXPECT_EQ(read_bytes(sound_file().substr(0, size)).events, std::vector<std::string>(2));
    for (std::size_t size = 0; size < events_of_a_rank().size(); ++size)
        EXPECT_FALSE(RankRecord::decode(events_of_a_rank().substr(0, size)).is_whole);
}

TEST(Record, NamesOnlyKnownCallsWhateverItsEvents) {
    std::mt19937 dice(1); // NOLINT(cert-msc32-c, cert-msc51-cpp): seeded on purpose
    for (int trial = 0; trial < 5000; ++trial) {
        std::string events = events_of_a_rank();
        events[dice() % events.size()] = static_cast<char>(dice());
        try {
            const RankRecord rank = RankRecord::decode(events);
            for (const Choice& choice : rank.choices)
                EXPECT_LT(choice.site, rank.sites.size());
        } catch (const Error& error) {
            EXPECT_TRUE(std::string_view(error.what()).starts_with("it "));
        }
    }
}

} // namespace
} // namespace tutti::runtime
