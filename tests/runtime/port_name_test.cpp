#include "base/error.hpp"
#include "runtime/dynamic/port_name.hpp"

#include <gtest/gtest.h>

namespace tutti::runtime {
namespace {

PortName with_addresses(int count) {
    PortName name{0x1234567800000001, 2, 3, {.knock = {4, 5}, .answer = {6, 7}}};
    name.listener.places.push_back({{std::string("\x7f\0\0\1", 4)}, 80});
    for (int place = 0; place < count; ++place)
        name.listener.places.push_back({{std::string(place % 2 ? 4 : 16, static_cast<char>(place + 1))}, 50000});
    return name;
}

TEST(PortName, KeepsTheListenerWithIpv4FirstAndNoLoopback) {
    const PortName name = PortName::parse(with_addresses(2).text());
    EXPECT_EQ(name.job(), 0x12345678);
    EXPECT_TRUE(name.listener.knock.matches({4, 5}) && name.listener.answer.matches({6, 7}));
    ASSERT_EQ(name.listener.places.size(), 2);
    EXPECT_EQ(name.listener.places[0].address.text(), "2.2.2.2");
    EXPECT_EQ(name.listener.places[1].port, 50000);
}

TEST(PortName, FitsEveryAbiHoweverManyAddressesTheHostHas) {
    for (int count = 0; count < 40; ++count) {
        const std::string text = with_addresses(count).text();
        EXPECT_LE(text.size(), PortName::longest);
        EXPECT_EQ(PortName::parse(text).listener.places.empty(), count == 0);
    }
}

TEST(PortName, AnyChangedOrMissingCharacterIsRefused) {
    const std::string text = with_addresses(2).text();
    for (std::size_t at = 0; at < text.size(); ++at) {
        EXPECT_THROW(PortName::parse(std::string(text).replace(at, 1, text[at] == '0' ? "1" : "0")), Error) << at;
        EXPECT_THROW(PortName::parse(text.substr(0, at)), Error) << at;
    }
}

} // namespace
} // namespace tutti::runtime
