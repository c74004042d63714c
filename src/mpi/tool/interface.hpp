#pragma once

#include "base/settings.hpp"
#include "mpi/tool/handles.hpp"

// The tool interface's lifetime, its categories, and its control variables, which are the settings.
namespace tutti::mpi::tool {

void initialize();
/// The last one frees whatever the tool has left.
void finalize();
bool is_initialized();

/// Each sort of thing lies whole in one category, so its members are the first so many of that sort.
struct Category {
    std::string_view name;
    std::string_view description;
    std::size_t control_variables = 0;
    std::size_t performance_variables = 0;
    std::size_t events = 0;
    std::size_t categories = 0;
};

std::span<const Category> categories();

using ControlHandles = Handles<const SettingInfo*>;
void write_control_variable(const SettingInfo& setting, std::string_view value);

} // namespace tutti::mpi::tool
