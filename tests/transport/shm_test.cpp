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

class SharedMemory : public testing::Test {
protected:
    Writer writer(int rank, int ring_limit) { return {{1, rank}, address, ring_limit, ring_bytes}; }

    /// Packet `number` of a writer holds that number in every byte.
    static bool send(Writer& through, int number, std::size_t bytes) {
        return through.try_send({.context = bytes, .tag = number}, bytes, [&](std::span<std::byte> out) {
            std::fill(out.begin(), out.end(), std::byte(number));
        });
    }

    static bool is_intact(const Packet& packet) {
        return std::cmp_equal(std::count(packet.payload.begin(), packet.payload.end(), std::byte(packet.header.tag)),
                              packet.header.context);
    }

    os::SharedArena arena = os::SharedArena::create(1);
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
    for (; inbox.has_packet(); inbox.pop())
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
    os::Mapping ring_memory;
    Reader ring;
    int ring_owner = -1;
    for (int received = 0; received < writers * packets;) {
        Reader& queue = ring.is_open() && ring.has_packet() ? ring : inbox;
        if (!queue.has_packet()) {
            std::this_thread::yield();
            continue;
        }
        const Packet packet = queue.front();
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
        queue.pop();
    }
    EXPECT_TRUE(ring.is_open());
}

} // namespace
} // namespace tutti::transport::shm
