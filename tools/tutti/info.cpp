#include "tutti/info.hpp"

#include "base/settings.hpp"
#include "base/spelling.hpp"
#include "os/system.hpp"
#include "tutti/inspect.hpp"
#include "tutti/installation.hpp"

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

std::string to_json(const SettingInfo& setting) {
    const std::string range = std::holds_alternative<Count Settings::*>(setting.field)
                                  ? fmt::format(R"(,"minimum":{},"maximum":{})", setting.minimum, setting.maximum)
                                  : "";
    return fmt::format(R"({{"name":"{}","value":{},"default":{},"meaning":{}{}}})", setting.variable,
                       json_string(value_of(setting)), json_string(setting.default_value),
                       json_string(setting.description), range);
}

void print_json() {
    std::string abi_list, transport_list, setting_list;
    const auto add = [](std::string& list, const std::string& item) { list += (list.empty() ? "" : ",") + item; };
    for (const Abi& abi : abis)
        if (const std::string library = library_of(abi); !library.empty())
            add(abi_list, fmt::format(R"({{"name":"{}","library":{}}})", abi.name, json_string(library)));
    for (const Transport& each : transports())
        add(transport_list, fmt::format(R"({{"name":"{}","available":{}}})", each.name, each.is_available));
    for (const SettingInfo& setting : settings_table())
        add(setting_list, to_json(setting));
    fmt::print(R"({{"format":1,"version":"{}","prefix":{},"abis":[{}],"transports":[{}],"settings":[{}]}})"
               "\n",
               TUTTI_VERSION, json_string(os::install_prefix()), abi_list, transport_list, setting_list);
}

} // namespace

void show_info(bool as_json) {
    as_json ? print_json() : print_text();
}

} // namespace tutti::command
