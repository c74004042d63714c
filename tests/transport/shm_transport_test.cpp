#include "transport/shm/transport.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>

namespace tutti::transport::shm {
namespace {

/// A process that numbers the packets to each peer, and checks those from each.
class Rank final : Recipient {
public:
    Rank(const Segment& segment, int rank, const RingPolicy& rings)
        : transport(
              {1, rank}, [&segment](ProcessName name) { return segment.address_of(name.rank); }, rings) {}

    void send(int to, std::size_t bytes) {
        const std::vector payload(bytes, std::byte(sent[to]));
        sent[to] += transport.endpoint_to({1, to}).send({.tag = sent[to]}, payload, Haste::now) == Posted::done;
    }
    bool poll() { return transport.poll(*this); }
    bool has_ring_from(int rank) { return transport.endpoint_to({1, rank}).ring().is_open(); }

    ShmTransport transport;
    std::map<int, int> sent;
    std::map<int, int> received;
    int rings_closed = 0;
    const std::byte* last_payload = nullptr;

private:
    void deliver(ProcessName from, const Packet& packet) override {
        EXPECT_EQ(packet.header.tag, received[from.rank]++);
        EXPECT_EQ(std::ranges::count(packet.payload, std::byte(packet.header.tag)), packet.payload.size());
        last_payload = packet.payload.data();
    }
    std::byte* landing_place(Header /*header*/, std::size_t /*bytes*/) override { return nullptr; }
    void on_disconnect() override { ++rings_closed; }
};

struct Node {
    Node(int size, int ring_limit, bool opens_early = false) : segment(arena, size) {
        for (int rank = 0; rank < size; ++rank)
            ranks.emplace_back(segment, rank, RingPolicy{ring_limit, 2 * mib, opens_early});
    }

    memory::SharedArena arena = memory::SharedArena::create(1);
    Segment segment;
    std::deque<Rank> ranks;
};

TEST(ShmTransport, AnIdleSenderGivesItsRingToABusyOne) {
    Node node(3, 1);
    Rank& reader = node.ranks[0];
    for (const int busy : {1, 2, 1}) {
        for (int packet = 0; packet < 8000; ++packet) {
            node.ranks[busy].send(0, 8);
            for (Rank& rank : node.ranks)
                rank.poll();
        }
        EXPECT_TRUE(reader.has_ring_from(busy));
        EXPECT_FALSE(reader.has_ring_from(3 - busy));
    }
}

TEST(ShmTransport, PacketsKeepTheirOrderWhileRingsChangeHands) {
    Node node(3, 1);
    std::mt19937 random(1);
    for (int phase = 0; phase < 24; ++phase) {
        const int idle = static_cast<int>(random() % 3);
        // The rank that has been idle comes back at some point, perhaps with a recall on its way.
        for (int turn = 0, back_at = 9000 + static_cast<int>(random() % 12000); turn < back_at; ++turn) {
            const int side = static_cast<int>(random() % 2);
            Rank& active = node.ranks[(idle + 1 + side) % 3];
            active.send((idle + 2 - side) % 3, random() % (random() % 10 ? 60 : 300));
            active.poll();
            if (phase % 2 == 0)
                node.ranks[idle].poll();
        }
    }
    while (std::ranges::count_if(node.ranks, &Rank::poll) > 0) {
    }
    for (int rank = 0; rank < 3; ++rank) {
        EXPECT_GT(node.ranks[rank].rings_closed, 0);
        for (int other = 0; other < 3; ++other)
            EXPECT_EQ(node.ranks[rank].received[other], node.ranks[other].sent[rank]);
    }
}

TEST(ShmTransport, ARingTouchesMoreMemoryOnlyUnderABacklog) {
    Node node(2, 1);
    const auto span_of_payloads = [&](int backlog) {
        std::vector<const std::byte*> places;
        for (int round = 0; round < 500; ++round) {
            for (int packet = 0; packet < backlog; ++packet)
                node.ranks[0].send(1, 4000);
            node.ranks[1].poll();
            if (round >= 100)
                places.push_back(node.ranks[1].last_payload);
        }
        return std::ranges::max(places) - std::ranges::min(places);
    };
    EXPECT_LE(span_of_payloads(1), 64 * kib);
    EXPECT_GT(span_of_payloads(50), 128 * kib);
    EXPECT_EQ(node.ranks[1].received[0], 500 * 51);
}

TEST(ShmTransport, AHundredBusySendersAreServedAlikeThoughFewHaveRings) {
    constexpr int senders = 100;
    Node node(1 + senders, 16);
    Rank& reader = node.ranks[0];
    std::mt19937 random(1);
    std::map<int, int> before;
    for (int turn = 0; turn < 4000; ++turn) {
        if (turn == 500)
            before = reader.received;
        // Far more than the reader takes, so they race for the room in its inbox.
        for (int packet = 0; packet < 300; ++packet)
            node.ranks[1 + random() % senders].send(0, 8);
        reader.poll();
    }
    std::vector<int> served;
    int rings = 0;
    for (int rank = 1; rank <= senders; ++rank) {
        served.push_back(reader.received[rank] - before[rank]);
        rings += reader.has_ring_from(rank) ? 1 : 0;
    }
    EXPECT_EQ(rings, 16);
    EXPECT_GT(std::ranges::min(served), 0.85 * std::ranges::max(served));
}

TEST(ShmTransport, AnEarlyRingOpensWithTheFirstPacket) {
    for (const bool opens_early : {false, true}) {
        Node node(2, 1, opens_early);
        for (int packet = 0; packet < 2; ++packet) {
            node.ranks[0].send(1, 8);
            node.ranks[1].poll();
        }
        EXPECT_EQ(node.ranks[1].has_ring_from(0), opens_early);
    }
}

TEST(ShmTransport, AYoungRingKeepsToAShortLapAndGrowsWithUse) {
    Node node(2, 1, true);
    const auto span_of_payloads = [&](int rounds) {
        std::vector<const std::byte*> places;
        for (int round = 0; round < rounds; ++round) {
            // Never drained, so it cannot rewind.
            for (int packet = 0; packet < 70; ++packet)
                node.ranks[0].send(1, 1000);
            node.ranks[1].poll();
            places.push_back(node.ranks[1].last_payload);
        }
        return std::ranges::max(places) - std::ranges::min(places);
    };
    span_of_payloads(5);
    EXPECT_LE(span_of_payloads(40), 300 * kib);
    EXPECT_GT(span_of_payloads(600), 400 * kib);
}

} // namespace
} // namespace tutti::transport::shm
