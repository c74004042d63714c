#include "mpi/tool/interface.hpp"

#include "mpi/instance.hpp"
#include "mpi/tool/events.hpp"
#include "mpi/tool/performance.hpp"

namespace tutti::mpi::tool {
namespace {

int initializations = 0;

} // namespace

void initialize() {
    ++initializations;
}

void finalize() {
    if (--initializations > 0)
        return;
    ControlHandles::clear();
    Meters::clear();
    Sessions::clear();
    Registrations::clear();
}

bool is_initialized() {
    return initializations > 0;
}

std::span<const Category> categories() {
    static const std::array all{
        Category{"tutti_settings", "What users can tune.", settings_table().size()},
        Category{"tutti_messages", "What the engine has done.", 0, performance_variables().size()},
        Category{"tutti_communicators", "The making and freeing of communicators.", 0, 0, event_types.size()},
        Category{"tutti", "All that Tutti shows to tools.", 0, 0, 0, 3},
    };
    return all;
}

// Processes lay out their shared memory by the settings when they first start MPI, and keep it.
void write_control_variable(const SettingInfo& setting, std::string_view value) {
    if (instance::has_ever_run())
        throw Refused(Refusal::cvar_set_never);
    assign_setting(settings(), setting, value);
}

} // namespace tutti::mpi::tool
