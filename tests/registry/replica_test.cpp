#include "base/wire.hpp"
#include "os/net/local_socket.hpp"
#include "registry/replica.hpp"

#include <gtest/gtest.h>

#include <sys/socket.h>

#include <random>

namespace tutti::registry {
namespace {

constexpr ProcessName first{1, 0};
constexpr ProcessName second{1, 1};
constexpr Limits small{.key_bytes = 8, .value_bytes = 100, .total_bytes = 2000};

class ReplicaTest : public testing::Test {
public:
    ReplicaTest() { replica.add_job(1, 2); }

    ErrorClass outcome(const Command& command) {
        try {
            replica.execute({1, first}, command);
            return ErrorClass::success;
        } catch (const Error& error) {
            return error.error_class();
        }
    }
    Entries everything() { return replica.execute({}, {{Action::list, {{any_job, any_rank}}}}).at(0); }
    std::uint64_t below(std::uint64_t bound) { return random() % bound; }

    Command random_command() {
        const std::vector<Value> values{Value::of_integer(1),
                                        Value::of_integer(INT64_MAX),
                                        Value::of_real(0.5),
                                        {Type::text, std::string(90, 'x')}};
        Command command(1 + below(4));
        for (Operation& operation : command)
            operation = {static_cast<Action>(below(11)),
                         {{below(8) != 0, static_cast<int>(below(4)) - 2}, std::string(1 + below(2), 'k')},
                         values[below(values.size())],
                         below(3)};
        return command;
    }

    std::string garbled(std::string bytes) {
        for (std::uint64_t flips = below(4); flips > 0; --flips)
            bytes[below(bytes.size())] = static_cast<char>(below(2) ? random() : below(4));
        return below(4) ? bytes : bytes.substr(0, below(bytes.size()));
    }

    std::mt19937_64 random{1};
    std::vector<Message> delivered;
    Replica replica{[this](std::uint64_t, const Message& message) { delivered.push_back(message); }, small};
};

TEST(Wire, NumbersAreLittleEndianAndLengthsAreChecked) {
    EXPECT_EQ(wire::encode(std::int16_t{-2}, std::string("a")), std::string("\xfe\xff\1\0\0\0a", 7));
    EXPECT_EQ(wire::decode<std::int16_t>("\xfe\xff"), -2);
    EXPECT_THROW(wire::decode<std::int16_t>("abc"), Error);
    EXPECT_THROW(wire::decode<std::vector<std::string>>("\xff\xff\xff\xff"), Error);
}

TEST_F(ReplicaTest, EachLimitRefusesAndLeavesRoomToRecover) {
    const Value full{Type::bytes, std::string(100, 'x')};
    EXPECT_EQ(outcome({{Action::put, {first, "123456789"}, full}}), ErrorClass::quota);
    EXPECT_EQ(outcome({{Action::put, {first, "k"}, {Type::bytes, full.data + "x"}}}), ErrorClass::quota);
    for (int index = 0; index < 8; ++index)
        EXPECT_EQ(outcome({{Action::put, {first, std::to_string(index)}, full}}), ErrorClass::success);
    EXPECT_EQ(outcome({{Action::put, {first, "8"}, full}}), ErrorClass::quota);
    EXPECT_EQ(outcome(Command(3, {Action::list, {first}})), ErrorClass::quota);
    EXPECT_EQ(outcome({{Action::erase, {first, "0"}}, {Action::put, {first, "8"}, full}}), ErrorClass::success);
}

TEST_F(ReplicaTest, AnEndedProcessCanNeitherOwnNorBeAwaited) {
    replica.end(second);
    EXPECT_EQ(outcome({{Action::put, {second, "k"}, Value::of_integer(1)}}), ErrorClass::proc_aborted);
    EXPECT_EQ(outcome({{Action::await, {second, "k"}}}), ErrorClass::proc_aborted);
    EXPECT_EQ(outcome({{Action::await, {{1, 2}, "k"}}}), ErrorClass::arg);
    EXPECT_EQ(replica.bytes_held(), 0);
}

TEST_F(ReplicaTest, AClientsWatchesGoWithIt) {
    ASSERT_EQ(outcome({{Action::subscribe, {{any_job, any_rank}}}}), ErrorClass::success);
    replica.drop_client(1);
    EXPECT_EQ(replica.bytes_held(), 0);
}

TEST_F(ReplicaTest, ARefusedCommandChangesNothingHoweverItIsGarbled) {
    int refusals = 0;
    for (int round = 0; round < 10000; ++round) {
        const Entries before = everything();
        const Count held = replica.bytes_held();
        const std::string bytes = wire::encode(random_command());
        delivered.clear();
        try {
            replica.execute({1, first}, wire::decode<Command>(round % 2 ? bytes : garbled(bytes)));
        } catch (const Error&) {
            ++refusals;
            ASSERT_TRUE(everything() == before && replica.bytes_held() == held && delivered.empty()) << round;
        }
    }
    EXPECT_TRUE(refusals > 1000 && refusals < 9000) << refusals;
    replica.end({1, any_rank});
    replica.drop_client(1);
    EXPECT_EQ(replica.bytes_held(), 0);
}

TEST_F(ReplicaTest, AChannelReassemblesMessagesAndSurvivesNoise) {
    for (int round = 0; round < 1000; ++round) {
        std::array<int, 2> ends{};
        ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
        const os::Descriptor sender(ends[0]);
        MessageStream channel{os::Descriptor(ends[1])};
        const std::string body(below(40), 'b');
        const std::string frame = wire::encode(Verb::command, std::uint64_t{5}, body);
        const bool is_noise = round % 2;
        std::vector<std::string> bodies;
        try {
            for (std::string rest = is_noise ? garbled(frame + frame) : frame + frame; !rest.empty();) {
                rest.erase(0, os::send_some(sender, rest.substr(0, 1 + below(30)), {}));
                channel.fill();
                while (const auto message = channel.take())
                    bodies.push_back(message->body);
            }
        } catch (const Error&) {
            bodies.clear();
        }
        ASSERT_TRUE(is_noise || bodies == std::vector(2, body)) << round;
    }
}

} // namespace
} // namespace tutti::registry
