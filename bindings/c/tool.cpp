#include "c/tool.hpp"

#include "c/thread_level.hpp"

#include <numeric>

namespace tutti::c {
namespace {

int initializations = 0;

int nothing() {
    return 0;
}

/// Each sort of thing lies whole in one category.
struct ToolCategory {
    std::string_view name;
    std::string_view description;
    int (*control_variables)() = nothing;
    int (*performance_variables)() = nothing;
    int (*events)() = nothing;
    int (*categories)() = nothing;
};

int count_subcategories();

/// The last holds all the others.
constexpr std::array categories{
    ToolCategory{"tutti_settings", "What users can tune.", tool::count_control_variables},
    ToolCategory{"tutti_messages", "What the engine has done.", nothing, tool::count_performance_variables},
    ToolCategory{"tutti_communicators", "The making and freeing of communicators.", nothing, nothing,
                 tool::count_events},
    ToolCategory{"tutti", "All that Tutti shows to tools.", nothing, nothing, nothing, count_subcategories},
};

int count_subcategories() {
    return categories.size() - 1;
}

int give_members(int index, int (*ToolCategory::*count)(), int capacity, int* members) {
    return tool::call([&] {
        const std::span<int> room =
            list(members, std::min(capacity, (tool::row(categories, index).*count)()), "indices", "len");
        std::iota(room.begin(), room.end(), 0);
    });
}

const tool::Enumeration& enumeration(MPI_T_enum handle) {
    if (handle != tool::handle_of(tool::event_elements))
        tool::refuse(MPI_T_ERR_INVALID_HANDLE);
    return tool::event_elements;
}

} // namespace

void tool::refuse(int code) {
    throw mpi::ProgramError(code, "");
}

int tool::code_for(const std::exception& error) {
    if (const auto* refusal = dynamic_cast<const mpi::ProgramError*>(&error))
        return refusal->code();
    return code_of(error) == MPI_ERR_NO_MEM ? MPI_T_ERR_MEMORY : MPI_T_ERR_INVALID;
}

bool tool::is_initialized() {
    return initializations > 0;
}

// Every call of the interface takes the lock, so any level can be given.
int T_init_thread(int wanted, int* provided) {
    if (!provided || !thread_level_of(wanted))
        return MPI_T_ERR_INVALID;
    *provided = wanted;
    ++initializations;
    return MPI_SUCCESS;
}

int T_finalize() {
    return tool::call([] {
        if (--initializations > 0)
            return;
        tool::free_control_handles();
        tool::free_performance_handles();
        tool::free_event_handles();
    });
}

int T_enum_get_info(MPI_T_enum handle, int* count, char* name, int* name_length) {
    return tool::call([&] {
        tool::give(count, static_cast<int>(enumeration(handle).items.size()));
        tool::give(name, name_length, enumeration(handle).name);
    });
}

int T_enum_get_item(MPI_T_enum handle, int index, int* value, char* name, int* name_length) {
    return tool::call([&] {
        tool::give(name, name_length, tool::row(enumeration(handle).items, index));
        tool::give(value, index);
    });
}

int T_category_get_num(int* count) {
    return tool::give_count(count, categories.size());
}

int T_category_get_index(const char* name, int* index) {
    return tool::give_index(categories, name, index,
                            [](const ToolCategory& each, auto wanted) { return each.name == wanted; });
}

int T_category_get_info(int index, char* name, int* name_length, char* description, int* description_length,
                        int* control_variables, int* performance_variables, int* subcategories) {
    return tool::call([&] {
        const ToolCategory& category = tool::row(categories, index);
        tool::give(name, name_length, category.name);
        tool::give(description, description_length, category.description);
        tool::give(control_variables, category.control_variables());
        tool::give(performance_variables, category.performance_variables());
        tool::give(subcategories, category.categories());
    });
}

int T_category_get_num_events(int index, int* count) {
    return tool::call([&] { required(count, "num_events") = tool::row(categories, index).events(); });
}

int T_category_get_cvars(int index, int capacity, int* members) {
    return give_members(index, &ToolCategory::control_variables, capacity, members);
}

int T_category_get_pvars(int index, int capacity, int* members) {
    return give_members(index, &ToolCategory::performance_variables, capacity, members);
}

int T_category_get_events(int index, int capacity, int* members) {
    return give_members(index, &ToolCategory::events, capacity, members);
}

int T_category_get_categories(int index, int capacity, int* members) {
    return give_members(index, &ToolCategory::categories, capacity, members);
}

// The categories never change.
int T_category_changed(int* update_number) {
    return tool::give_count(update_number, 0);
}

} // namespace tutti::c
