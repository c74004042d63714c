#include "os/net/inet_socket.hpp"

#include <gtest/gtest.h>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace tutti::os {
namespace {

/// Empty if this system does not let a socket start with `first`.
std::string congestion_control_after_avoiding_pacing(std::string_view first) {
    const Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
    if (::setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, first.data(), first.size()) != 0)
        return "";
    avoid_pacing(socket);
    std::array<char, 32> name{};
    socklen_t length = name.size() - 1;
    ::getsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, name.data(), &length);
    return name.data();
}

TEST(InetSocket, KeepsAnyCongestionControlButBbr) {
    EXPECT_EQ(congestion_control_after_avoiding_pacing("reno"), "reno");
    const std::string replacement = congestion_control_after_avoiding_pacing("bbr");
    if (replacement.empty())
        GTEST_SKIP() << "this system has no BBR";
    EXPECT_TRUE(replacement == "cubic" || replacement == "reno") << replacement;
}

} // namespace
} // namespace tutti::os
