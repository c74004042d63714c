#include "base/settings.hpp"

#include <gtest/gtest.h>

namespace tutti {
namespace {

constexpr SettingInfo limit{"TUTTI_LIMIT", &Settings::eager_limit, "1", "", 1, 4 * mib};

Count parsed(std::string_view text) {
    Settings settings{};
    assign_setting(settings, limit, text);
    return settings.eager_limit;
}

TEST(Settings, NumbersTakeBinarySuffixes) {
    EXPECT_EQ(parsed("17"), 17);
    EXPECT_EQ(parsed("3k"), 3072);
    EXPECT_EQ(parsed("2M"), 2097152);
}

TEST(Settings, ABadValueIsRefusedByName) {
    for (const char* text : {"", "many", "1.5", "4KB", "0", "1G", "99999999999G"}) {
        try {
            parsed(text);
            ADD_FAILURE() << text;
        } catch (const Error& error) {
            EXPECT_TRUE(std::string_view(error.what()).starts_with("TUTTI_LIMIT is")) << error.what();
        }
    }
}

TEST(Settings, EveryDefaultIsValid) {
    Settings settings{};
    for (const SettingInfo& info : settings_table())
        EXPECT_NO_THROW(assign_setting(settings, info, info.default_value)) << info.variable;
}

} // namespace
} // namespace tutti
