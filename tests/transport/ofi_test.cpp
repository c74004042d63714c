#include "base/settings.hpp"
#include "transport/ofi/adapters.hpp"
#include "transport/ofi/demands.hpp"
#include "transport/ofi/intake.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <list>

namespace tutti::transport::ofi {
namespace {

constexpr Secret secret{1, 2};

/// An endpoint on loopback that sends to itself.
class Loop final : Recipient, Intake::Listener, Operation::Owner {
public:
    explicit Loop(Info provider) : port_(std::move(provider)) {}

    void send(std::vector<std::byte> bytes, std::uint64_t tag = frame_tag) {
        auto& [message, operation] = sent_.emplace_back(std::move(bytes), Operation{});
        operation = {{}, this, message.data(), message.size(), nullptr, tag};
        while (port_.send(operation, self_) == FI_EAGAIN)
            port_.poll(*this);
    }
    void send(const Frame& frame, std::span<const std::byte> payload = {}) {
        std::vector<std::byte> bytes(sizeof frame);
        std::memcpy(bytes.data(), &frame, sizeof frame);
        bytes.insert(bytes.end(), payload.begin(), payload.end());
        send(std::move(bytes));
    }

    /// The tag and size of each packet so far, once there are that many.
    std::vector<std::pair<int, int>> await(std::size_t packets) {
        while (delivered_.size() < packets)
            port_.poll(*this);
        return delivered_;
    }

private:
    void deliver(ProcessName /*from*/, const Packet& packet) override {
        delivered_.emplace_back(packet.header.tag, packet.payload.size());
    }
    std::byte* landing_place(Header /*header*/, std::size_t /*bytes*/) override { return nullptr; }
    void on_broken(ProcessName /*sender*/, int error) override { ADD_FAILURE() << error; }
    void on_done(Operation& /*operation*/, std::size_t /*bytes*/, int error, Recipient& /*recipient*/) override {
        EXPECT_EQ(error, 0);
    }

    Port port_;
    Intake intake_{port_, secret, *this};
    fi_addr_t self_ = port_.insert(port_.address());
    std::list<std::pair<std::vector<std::byte>, Operation>> sent_;
    std::vector<std::pair<int, int>> delivered_;
};

TEST(Fabric, DeliversOnlyFramesWithTheSecretAndInTheirSendersOrder) {
    setenv("FI_PROVIDER", "tcp", 1);
    settings().interfaces = "127.0.0.1";
    const Quarantine quarantine(2);
    ASSERT_TRUE(Library::get());
    // Like a process's own endpoint it is never closed, since receives stay posted.
    static Loop& loop = *new Loop(std::move(best_rails(0).at(0)));
    const auto frame = [](std::uint32_t sequence, int tag, FrameKind kind = FrameKind::packet, Secret shown = secret) {
        return Frame{shown, {1, 0}, sequence, kind, {.tag = tag}};
    };
    const Loan loan{77, 100'000};
    loop.send(frame(0, -1, FrameKind::packet, {1, 3}));
    loop.send(std::vector<std::byte>(5));
    loop.send(frame(2, 12));
    loop.send(frame(1, 11, FrameKind::loan), std::as_bytes(std::span(&loan, 1)));
    loop.send(frame(0, 10));
    EXPECT_EQ(loop.await(1), (std::vector{std::pair(10, 0)}));
    loop.send(std::vector<std::byte>(loan.bytes), loan.tag);
    EXPECT_EQ(loop.await(3), (std::vector<std::pair<int, int>>{{10, 0}, {11, 100'000}, {12, 0}}));
}

TEST(Fabric, OnlyHardwareCountsAsFast) {
    for (const char* provider : {"verbs;ofi_rxm", "efa", "cxi", "psm2"})
        EXPECT_TRUE(demands_of(provider).is_fast) << provider;
    for (const char* provider : {"tcp;ofi_rxm", "tcp", "net", "sockets", "udp;ofi_rxd", "shm", "verbs;ofi_rxd"})
        EXPECT_FALSE(demands_of(provider).is_fast) << provider;
}

using Rails = std::vector<std::size_t>;

TEST(Rails, TheNearestAdapterComesFirst) {
    const std::array<Adapter, 4> adapters{
        {{"ib", 200, false}, {"ib", 200, false}, {"ib", 200, true}, {"ib", 200, false}}};
    EXPECT_EQ(choose_rails(adapters, 0), (Rails{2, 0}));
    EXPECT_EQ(choose_rails(adapters, 1), (Rails{2, 1}));
}

TEST(Rails, RanksTakeEquallyNearOnesInTurn) {
    const std::array<Adapter, 3> adapters{{{"ib", 200, false}, {"ib", 200, true}, {"ib", 200, true}}};
    EXPECT_EQ(choose_rails(adapters, 0), (Rails{1, 2}));
    EXPECT_EQ(choose_rails(adapters, 1), (Rails{2, 1}));
}

TEST(Rails, ASlowerAdapterIsLeftAlone) {
    const std::array<Adapter, 2> adapters{{{"management", 10, true}, {"ib", 200, false}}};
    EXPECT_EQ(choose_rails(adapters, 0), Rails{1});
}

TEST(Rails, AllRanksSendMessagesOnOneNetwork) {
    const std::array<Adapter, 2> adapters{{{"left", 200, false}, {"right", 200, true}}};
    EXPECT_EQ(choose_rails(adapters, 0), (Rails{0, 1}));
    EXPECT_EQ(choose_rails(adapters, 1), (Rails{0, 1}));
}

} // namespace
} // namespace tutti::transport::ofi
