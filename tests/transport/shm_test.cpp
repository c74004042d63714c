#include "transport/shm/reader.hpp"
#include "transport/shm/writer.hpp"

#include <gtest/gtest.h>

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <thread>

namespace tutti::transport::shm {
namespace {

constexpr Count ring_bytes = 128 * kib;

/// Packet `number` of a writer holds that number in every byte.
bool send(Writer& through, int number, std::size_t bytes) {
    return through.try_send({.context = bytes, .tag = number}, bytes,
                            [&](std::span<std::byte> out) { std::fill(out.begin(), out.end(), std::byte(number)); });
}

bool is_intact(const Packet& packet) {
    return std::cmp_equal(std::count(packet.payload.begin(), packet.payload.end(), std::byte(packet.header.tag)),
                          packet.header.context);
}

class SharedMemory : public testing::Test {
protected:
    Writer writer(int rank, int ring_limit) { return {{1, rank}, address, {ring_limit, ring_bytes}}; }

    memory::SharedArena arena = memory::SharedArena::create(1);
    Segment segment{arena, 1};
    Address address = segment.address_of(0);
    Reader inbox{address.inbox};
};

TEST_F(SharedMemory, AFullQueueRefusesUntilItIsRead) {
    Writer from = writer(0, 0);
    int sent = 0;
    while (send(from, sent, 8))
        ++sent;
    EXPECT_EQ(sent, Queue::slot_count);
    for (; inbox.peek(); inbox.pop(*inbox.peek()))
        --sent;
    EXPECT_EQ(sent, 0);
    EXPECT_TRUE(send(from, 0, Writer::max_payload));
}

TEST_F(SharedMemory, AnInboxIsPlacedWhereItsReaderRuns) {
    int policy = -1;
    const auto read_policy = [&] { return syscall(SYS_get_mempolicy, &policy, 0, 0, address.inbox.data, MPOL_F_ADDR); };
    if (read_policy() != 0)
        GTEST_SKIP() << "the kernel refuses memory policies";
    address.settle_in(0);
    read_policy();
    EXPECT_EQ(policy, MPOL_PREFERRED);
}

TEST_F(SharedMemory, ConcurrentWritersKeepTheirOrderWithAndWithoutARing) {
    constexpr int writers = 3;
    constexpr int packets = 3000;
    std::vector<std::jthread> threads;
    threads.reserve(writers);
    for (int rank = 0; rank < writers; ++rank) {
        threads.emplace_back([this, rank] {
            Writer from = writer(rank, 1);
            std::mt19937 random(rank);
            for (int number = 0; number < packets; ++number) {
                const std::size_t bytes = random() % (random() % 50 ? 100 : Writer::max_payload + 1);
                while (!send(from, number, bytes))
                    std::this_thread::yield();
            }
        });
    }

    std::array<int, writers> next{};
    memory::Mapping ring_memory;
    Reader ring;
    int ring_owner = -1;
    for (int received = 0; received < writers * packets;) {
        Reader& queue = ring.is_open() && ring.peek() ? ring : inbox;
        const Slot* slot = queue.peek();
        if (!slot) {
            std::this_thread::yield();
            continue;
        }
        const Packet packet = queue.packet_in(*slot);
        const int sender = &queue == &ring ? ring_owner : inbox.front_sender().rank;
        if (packet.header.kind == PacketKind::ring_opened) {
            EXPECT_EQ(std::exchange(ring_owner, sender), -1);
            const auto offer = packet.body<RingOffer>();
            ring_memory = arena.map(offer.offset, offer.bytes());
            ring = Reader(offer.view(ring_memory.data()));
        } else {
            EXPECT_EQ(packet.header.tag, next.at(sender)++);
            EXPECT_TRUE(is_intact(packet));
            ++received;
        }
        queue.pop(*slot);
    }
    EXPECT_TRUE(ring.is_open());
}

/// One of two processes that write to each other.
class Correspondent {
public:
    Correspondent(memory::SharedArena& arena, Segment& segment, int rank)
        : arena_(arena), inbox_(segment.address_of(rank).inbox),
          writer_({1, rank}, segment.address_of(1 - rank), {1, ring_bytes},
                  rank == 0 ? ReplySlot::Role::leader : ReplySlot::Role::follower) {}

    void write(std::size_t bytes) { sent += send(writer_, sent, bytes); }

    bool read() {
        Reader& queue = ring_.is_open() ? ring_ : inbox_;
        const Slot* slot = queue.peek();
        if (!slot)
            return false;
        const Packet packet = queue.packet_in(*slot);
        if (packet.header.kind == PacketKind::ring_opened) {
            open_ring(packet.body<RingOffer>());
        } else {
            EXPECT_EQ(packet.header.tag, received++);
            EXPECT_TRUE(is_intact(packet));
            bounced += slot->read_seal().length == Slot::in_bounce_buffer;
        }
        queue.pop(*slot);
        return true;
    }

    std::uint64_t reply() { return writer_.reply_slot().packets_sent(); }

    int sent = 0;
    int received = 0;
    int bounced = 0;

private:
    void open_ring(const RingOffer& offer) {
        ring_memory_ = arena_.map(offer.offset, offer.bytes());
        ring_ = Reader(offer.view(ring_memory_.data()), nullptr, writer_.reply_slot());
        writer_.reply_slot().note_read_ring(offer.view(ring_memory_.data()));
    }

    memory::SharedArena& arena_;
    Reader inbox_;
    Writer writer_;
    memory::Mapping ring_memory_;
    Reader ring_;
};

TEST(Correspondents, KeepTheirOrderAcrossTheRingsTheReplySlotAndTheBounceBuffers) {
    for (unsigned seed = 0; seed < 8; ++seed) {
        auto arena = memory::SharedArena::create(1);
        Segment segment(arena, 2);
        std::array<Correspondent, 2> pair{{{arena, segment, 0}, {arena, segment, 1}}};
        std::mt19937 random(seed);
        for (int turn = 0; turn < 2000; ++turn) {
            Correspondent& active = pair.at(random() % 2);
            const bool writes = random() % 2;
            for (unsigned left = 1 + random() % (random() % 40 ? 3 : 2 * Queue::slot_count); left > 0; --left) {
                if (writes)
                    active.write(random() % (random() % 20 ? 2 * Slot::capacity : Writer::max_payload + 1));
                else
                    active.read();
            }
        }
        for (int rank = 0; rank < 2; ++rank) {
            while (pair.at(rank).read()) {
            }
            EXPECT_EQ(pair.at(rank).received, pair.at(1 - rank).sent) << "seed " << seed;
            EXPECT_GT(pair.at(rank).reply(), 0) << "seed " << seed;
            EXPECT_GT(pair.at(rank).bounced, 0) << "seed " << seed;
        }
    }
}

} // namespace
} // namespace tutti::transport::shm
