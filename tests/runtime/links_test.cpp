#include "base/error.hpp"
#include "base/settings.hpp"
#include "os/net/local_socket.hpp"
#include "runtime/pmi/links.hpp"

#include <gtest/gtest.h>
#include <poll.h>

#include <thread>

namespace tutti::runtime::foreign {
namespace {

using namespace std::chrono_literals;

class Links : public testing::Test {
    void SetUp() override { settings().interfaces = "127.0.0.1"; }
    void TearDown() override { settings().interfaces.clear(); }
};

std::string failure_of_call(const Linker& caller, const os::Contact& parent) try {
    caller.call(parent);
    return "";
} catch (const Error& error) {
    return error.what();
}

TEST_F(Links, OnlyAChildWithTheSecretIsLetIn) {
    Linker parent(0, {1});
    std::map<int, os::Descriptor> links;
    std::thread listening([&] { links = parent.await_children(); });
    const os::Listening place = parent.contact().places.at(0);
    const os::Descriptor silent = os::dial(place.address, place.port, 10s);
    os::Contact wrong = parent.contact();
    ++wrong.knock.low;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "tried 127.0.0.1 port", failure_of_call(Linker(1, {}), wrong));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "cannot reach", failure_of_call(Linker(2, {}), parent.contact()));
    const os::Descriptor link = Linker(1, {}).call(parent.contact());
    listening.join();
    ASSERT_TRUE(os::send_all(link, "a"));
    std::string heard;
    os::Descriptor passed;
    os::wait_for(links.at(1).get(), POLLIN, os::never);
    os::receive_some(links.at(1), heard, passed);
    EXPECT_EQ(heard, "a");
}

TEST_F(Links, AListenerWithoutTheSecretIsNotBelieved) {
    Linker parent(0, {1});
    std::thread listening([&] { parent.await_children(); });
    os::Contact other = parent.contact();
    ++other.answer.high;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "another program answered", failure_of_call(Linker(1, {}), other));
    listening.join();
}

} // namespace
} // namespace tutti::runtime::foreign
