#include "tutti/info.hpp"

#include "base/settings.hpp"
#include "base/spelling.hpp"
#include "os/system.hpp"
#include "tutti/installation.hpp"
#include "tutti/json.hpp"

#include <cstdlib>

namespace tutti::command {
namespace {

struct Transport {
    std::string_view name;
    std::string_view meaning;
    bool is_available;
};

std::array<Transport, 3> transports() {
    return {{{"shm", "shared memory", true}, {"tcp", "TCP", true}, {"ofi", "libfabric", has_libfabric()}}};
}

/// As the user wrote it, even if it is wrong: `tutti doctor` judges it.
std::string_view value_of(const SettingInfo& setting) {
    const char* text = std::getenv(std::string(setting.variable).c_str());
    return text && *text ? text : setting.default_value;
}

void print_text() {
    fmt::print("Tutti " TUTTI_VERSION ", in {}\n\nRuns binaries built for:\n", os::install_prefix());
    for (const Abi& abi : abis)
        if (!library_of(abi).empty())
            fmt::print("  {:<26}{}\n", abi.makers, abi.library);
    fmt::print("\nTransports:\n");
    for (const Transport& each : transports())
        fmt::print("  {}  {}{}\n", each.name, each.meaning, each.is_available ? "" : ", which is not installed here");
    fmt::print("\nSettings:\n");
    for (const SettingInfo& setting : settings_table()) {
        const bool is_default = value_of(setting) == setting.default_value;
        fmt::print("  {}={}{}\n      {}\n", setting.variable, in_quotes(value_of(setting)),
                   is_default ? "" : fmt::format(" (default: '{}')", setting.default_value), setting.description);
    }
}

Json to_json(const SettingInfo& setting) {
    Json json{{"name", setting.variable},
              {"value", value_of(setting)},
              {"default", setting.default_value},
              {"meaning", setting.description}};
    if (std::holds_alternative<Count Settings::*>(setting.field))
        json.update({{"minimum", setting.minimum}, {"maximum", setting.maximum}});
    return json;
}

void print_json() {
    Json json{{"format", 1}, {"version", TUTTI_VERSION}, {"prefix", os::install_prefix()}, {"abis", Json::array()}};
    for (const Abi& abi : abis)
        if (const std::string library = library_of(abi); !library.empty())
            json["abis"].push_back({{"name", abi.name}, {"library", library}});
    for (const Transport& each : transports())
        json["transports"].push_back({{"name", each.name}, {"available", each.is_available}});
    for (const SettingInfo& setting : settings_table())
        json["settings"].push_back(to_json(setting));
    fmt::print("{}\n", to_text(json));
}

} // namespace

void show_info(bool as_json) {
    as_json ? print_json() : print_text();
}

} // namespace tutti::command
