#include "profiler/compare/stored_profile.hpp"

#include "os/text_file.hpp"
#include "profiler/report/formats.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace tutti::profiler {
namespace {

using Json = nlohmann::json;

/// A profile of 250,000 ranks is within both.
constexpr std::size_t largest_profile = 64 * mib;
constexpr Count most_containers = 1'000'000;

/// Parsing is slow for a large file, and takes much memory for one that is all brackets.
void refuse_what_is_no_profile(const std::string& path, std::string_view text) {
    const std::size_t start = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    const bool is_marked = text.find(fmt::format("\"{}\"", format_name)) != std::string_view::npos;
    if (start == std::string_view::npos)
        fail(ErrorClass::arg, "{} is empty", path);
    if (is_marked && text[start] == '<')
        fail(ErrorClass::arg, "{} is a profile's page; give the JSON that was written beside it", path);
    if (text[start] != '{' || (!is_marked && text.find("\"analysers\"") == std::string_view::npos))
        fail(ErrorClass::arg, "{} is not a profile of Tutti's; tutti profile writes one as report.json", path);
    if (std::ranges::count(text, '[') + std::ranges::count(text, '{') > most_containers)
        fail(ErrorClass::arg, "{} has more than the limit of {} objects and lists", path, most_containers);
}

double amount_in(const Json& value, std::string_view name) {
    constexpr double largest = 1e18;
    if (!value.is_number() || !(value.get<double>() >= 0 && value.get<double>() < largest))
        throw std::invalid_argument(fmt::format("\"{}\" is no amount", name));
    return value.get<double>();
}

const Json& field_of(const Json& object, const char* name) {
    if (!object.contains(name))
        throw std::invalid_argument(fmt::format("\"{}\" is missing", name));
    return object[name];
}

double amount_of(const Json& object, const char* name) {
    return amount_in(field_of(object, name), name);
}

const Json& list_in(const Json& object, const char* name) {
    if (!field_of(object, name).is_array())
        throw std::invalid_argument(fmt::format("\"{}\" is no list", name));
    return object[name];
}

StoredProfile interpret(const std::string& path, const Json& json) {
    if (json.value("format", "") != format_name)
        fail(ErrorClass::arg, "{} is not a profile of Tutti's", path);
    if (const double version = amount_of(json, "version"); version != format_version)
        fail(ErrorClass::arg, "{} has version {} of the format, and this Tutti reads version {}", path, version,
             format_version);
    StoredProfile profile{
        path, fmt::format("{}", fmt::join(list_in(json, "command").get<std::vector<std::string>>(), " ")),
        static_cast<int>(std::min<double>(amount_of(json, "ranks"), INT32_MAX)), amount_of(json, "seconds")};
    if (!field_of(json, "exit_status").is_null())
        profile.exit_status = amount_of(json, "exit_status") == 0 ? 0 : json["exit_status"].get<int>();
    const Json& rows = list_in(json, "per_rank");
    if (rows.empty() || profile.ranks == 0 || profile.time < 1e-9)
        fail(ErrorClass::arg, "{} has nothing to compare: its program made no call", path);
    if (profile.time > 1e9)
        throw std::invalid_argument("its run has lasted for decades");
    const auto ranks = static_cast<double>(rows.size());
    for (const Json& row : rows) {
        const Json& parts = list_in(row, "seconds_by_category");
        profile.computing += (amount_in(parts.empty() ? parts : parts.back(), "seconds_by_category") +
                              amount_of(row, "seconds_without_cpu")) /
                             ranks;
    }
    for (const Json& call : list_in(json, "calls")) {
        StoredCall& stored = profile.calls[field_of(call, "call").get<std::string>()];
        stored = {{amount_of(call, "calls") / ranks, amount_of(call, "bytes") / ranks,
                   amount_of(call, "seconds") / ranks, amount_of(call, "waiting_seconds") / ranks}};
        for (const Json& site : list_in(call, "sites"))
            stored.sites[field_of(site, "site").get<std::string>()] += amount_of(site, "seconds") / ranks;
    }
    return profile;
}

} // namespace

StoredProfile read_profile(const std::string& path) {
    const std::string text = os::read_text("profile", path, largest_profile);
    refuse_what_is_no_profile(path, text);
    try {
        return interpret(path, Json::parse(text));
    } catch (const Json::parse_error& error) {
        fail(ErrorClass::arg, "{} is damaged: {}", path,
             error.byte > text.size() ? "it ends too soon" : fmt::format("it is not JSON at byte {}", error.byte));
    } catch (const Json::exception&) {
        fail(ErrorClass::arg, "{} is damaged: a field has the wrong type, or a number is out of range", path);
    } catch (const std::invalid_argument& error) {
        fail(ErrorClass::arg, "{} is damaged: {}", path, error.what());
    }
}

} // namespace tutti::profiler
