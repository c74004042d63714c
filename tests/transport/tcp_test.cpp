#include "os/net/contact.hpp"
#include "transport/tcp/frame_reader.hpp"

#include <arpa/inet.h>
#include <gtest/gtest.h>

#include <random>

namespace tutti::transport::tcp {
namespace {

using namespace os;

/// Lands the packets whose tag is odd.
struct Recorder final : Recipient {
    void deliver(ProcessName /*from*/, const Packet& packet) override {
        tags.push_back(packet.header.tag);
        payloads.emplace_back(packet.payload.begin(), packet.payload.end());
    }
    std::byte* landing_place(Header header, std::size_t bytes) override {
        landing.resize(bytes);
        return header.tag % 2 ? landing.data() : nullptr;
    }

    std::vector<int> tags;
    std::vector<std::vector<std::byte>> payloads;
    std::vector<std::byte> landing;
};

std::vector<std::byte> random_bytes(std::mt19937& random, std::size_t size) {
    std::vector<std::byte> bytes(size);
    for (std::byte& byte : bytes)
        byte = std::byte(random() % 4 ? 0 : random());
    return bytes;
}

TEST(FrameReader, GivesTheSamePacketsHoweverTheStreamIsCut) {
    std::mt19937 random(1);
    Recorder sent;
    std::vector<std::byte> stream;
    for (int tag = 0; tag < 500; ++tag) {
        const std::vector<std::byte> payload = random_bytes(random, random() % 3 * (random() % 60));
        sent.deliver({}, {{.tag = tag}, payload});
        const Frame frame({.tag = tag}, payload.size());
        const auto head = std::as_bytes(std::span(&frame, 1));
        stream.insert(stream.end(), head.begin(), head.end());
        stream.insert(stream.end(), payload.begin(), payload.end());
    }
    Recorder received;
    FrameReader reader({1, 0});
    for (std::span<const std::byte> rest = stream; !rest.empty();) {
        const std::size_t cut = std::min<std::size_t>(1 + random() % 90, rest.size());
        reader.consume(rest.first(cut), received);
        rest = rest.subspan(cut);
    }
    EXPECT_EQ(received.tags, sent.tags);
    EXPECT_EQ(received.payloads, sent.payloads);
}

TEST(FrameReader, RefusesGarbageWithoutHarm) {
    std::mt19937 random(2);
    int refusals = 0;
    for (int round = 0; round < 2000; ++round) {
        Recorder received;
        try {
            FrameReader({1, 0}).consume(random_bytes(random, random() % 400), received);
        } catch (const Error&) {
            ++refusals;
        }
    }
    EXPECT_GT(refusals, 1000);
}

os::IpAddress v4(const char* text) {
    os::IpAddress address{std::string(4, '\0')};
    inet_pton(AF_INET, text, address.bytes.data());
    return address;
}

std::vector<os::Interface> own_interfaces() {
    return {{"lo", v4("127.0.0.1"), 8}, {"docker0", v4("172.17.0.1"), 16}, {"eth0", v4("192.0.2.1"), 24}};
}

std::string tried(const char* peer_stack) {
    const Contact peer{
        "b", peer_stack, {{v4("198.51.100.2")}, {v4("172.17.0.1")}, {v4("192.0.2.2")}, {v4("127.0.0.1")}}};
    std::string texts;
    for (const Listening& place : places_to_try(peer, {"a", "here"}, own_interfaces()))
        texts += place.address.text() + " ";
    return texts;
}

TEST(Contact, AnotherHostIsTriedOnASharedSubnetFirstAndNeverAtOurOwnAddresses) {
    EXPECT_EQ(tried("there"), "192.0.2.2 198.51.100.2 ");
}

TEST(Contact, TheSameHostIsTriedOnLoopbackFirst) {
    EXPECT_TRUE(tried("here").starts_with("127.0.0.1 "));
}

TEST(Contact, InterfacesAreChosenByNameOrAddress) {
    EXPECT_EQ(select_interfaces(own_interfaces(), "").size(), 3);
    EXPECT_EQ(select_interfaces(own_interfaces(), "lo,192.0.2.1").size(), 2);
    EXPECT_EQ(select_interfaces(own_interfaces(), "192.0.2.0/24").at(0).address.text(), "192.0.2.1");
    EXPECT_EQ(select_interfaces(own_interfaces(), "^lo,172.16.0.0/12").size(), 1);
    EXPECT_THROW(select_interfaces(own_interfaces(), "192.0.2.0/33,::/0"), Error);
    EXPECT_THROW(select_interfaces(own_interfaces(), "eth"), Error);
}

TEST(Contact, ABadPortRangeIsRefused) {
    EXPECT_EQ(parse_ports("5000-5010").last, 5010);
    EXPECT_EQ(parse_ports("5000").last, 5000);
    for (const char* text : {"0", "x", "9-", "9-8", "1-65536", "1-2-3"})
        EXPECT_THROW(parse_ports(text), Error) << text;
}

} // namespace
} // namespace tutti::transport::tcp
