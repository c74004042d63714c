// The control variables are the settings.
#include "base/settings.hpp"
#include "c/tool/tool.hpp"

#include <cstring>

namespace tutti::c {
namespace {

using tool::ControlHandles;

/// With the terminator.
constexpr int longest_text = 1024;

const auto* number_field(const SettingInfo& setting) {
    return std::get_if<Count Settings::*>(&setting.field);
}

} // namespace

int T_cvar_get_num(int* count) {
    return tool::give_count(count, settings_table().size());
}

int T_cvar_get_index(const char* name, int* index) {
    return tool::give_index(settings_table(), name, index,
                            [](const SettingInfo& each, auto wanted) { return each.variable == wanted; });
}

int T_cvar_get_info(int index, char* name, int* name_length, int* verbosity, MPI_Datatype* type,
                    MPI_T_enum* enumeration, char* description, int* description_length, int* binding, int* scope) {
    return tool::call([&] {
        const SettingInfo& setting = tool::row(settings_table(), index);
        tool::give(name, name_length, setting.variable);
        tool::give(description, description_length, setting.description);
        tool::give(verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
        tool::give(type, number_field(setting) ? MPI_COUNT : MPI_CHAR);
        tool::give(enumeration, MPI_T_ENUM_NULL);
        tool::give(binding, MPI_T_BIND_NO_OBJECT);
        tool::give(scope, MPI_T_SCOPE_ALL_EQ);
    });
}

int T_cvar_handle_alloc(int index, void* /*object*/, MPI_T_cvar_handle* handle, int* count) {
    return tool::call([&] {
        const SettingInfo& setting = tool::row(settings_table(), index);
        required(handle, "handle");
        required(count, "count") = number_field(setting) ? 1 : longest_text;
        tool::give_handle(*handle, ControlHandles::add(&setting));
    });
}

int T_cvar_handle_free(MPI_T_cvar_handle* handle) {
    return tool::call([&] {
        ControlHandles::remove(tool::bits(required(handle, "handle")));
        *handle = MPI_T_CVAR_HANDLE_NULL;
    });
}

int T_cvar_read(MPI_T_cvar_handle handle, void* value) {
    return tool::call([&] {
        const SettingInfo& setting = *ControlHandles::at(tool::bits(handle));
        char* to = &required(static_cast<char*>(value), "buf");
        if (const auto* field = number_field(setting))
            std::memcpy(to, &(settings().**field), sizeof(Count));
        else
            copy_text(settings().*std::get<std::string Settings::*>(setting.field), to, longest_text);
    });
}

int T_cvar_write(MPI_T_cvar_handle handle, const void* value) {
    return tool::call([&] {
        const SettingInfo& setting = *ControlHandles::at(tool::bits(handle));
        if (number_field(setting))
            tool::write_control_variable(setting, std::to_string(required(static_cast<const Count*>(value), "buf")));
        else
            tool::write_control_variable(
                setting, text_within(static_cast<const char*>(value), longest_text - 1, "buf", ErrorClass::arg));
    });
}

} // namespace tutti::c
