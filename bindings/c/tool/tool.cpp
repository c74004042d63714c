#include "c/tool/tool.hpp"

#include "c/thread_level.hpp"
#include "mpi/tool/events.hpp"

#include <numeric>

namespace tutti::c {
namespace {

int give_members(int index, std::size_t tool::Category::*count, int capacity, int* members) {
    return tool::call([&] {
        const auto total = static_cast<int>(tool::row(tool::categories(), index).*count);
        const std::span<int> room = list(members, std::min(capacity, total), "indices", "len");
        std::iota(room.begin(), room.end(), 0);
    });
}

std::span<const std::string_view> items_of(MPI_T_enum handle) {
    if (handle != tool::event_elements())
        throw tool::Refused(tool::Refusal::invalid_handle);
    return tool::element_names;
}

} // namespace

int tool::code_for(const std::exception& error) {
    // In the order of Refusal.
    constexpr std::array<int, 9> codes{MPI_T_ERR_INVALID,        MPI_T_ERR_INVALID_INDEX,     MPI_T_ERR_INVALID_NAME,
                                       MPI_T_ERR_INVALID_HANDLE, MPI_T_ERR_INVALID_SESSION,   MPI_T_ERR_NOT_INITIALIZED,
                                       MPI_T_ERR_CVAR_SET_NEVER, MPI_T_ERR_PVAR_NO_STARTSTOP, MPI_T_ERR_PVAR_NO_WRITE};
    if (const auto* refused = dynamic_cast<const Refused*>(&error))
        return codes.at(static_cast<std::size_t>(refused->refusal));
    return code_of(error) == MPI_ERR_NO_MEM ? MPI_T_ERR_MEMORY : MPI_T_ERR_INVALID;
}

MPI_T_enum tool::event_elements() {
    return reinterpret_cast<MPI_T_enum>(const_cast<std::string_view*>(element_names.data()));
}

// Every call of the interface takes the lock, so any level can be given.
int T_init_thread(int wanted, int* provided) {
    if (!provided || !thread_level_of(wanted))
        return MPI_T_ERR_INVALID;
    *provided = wanted;
    tool::initialize();
    return MPI_SUCCESS;
}

int T_finalize() {
    return tool::call(tool::finalize);
}

int T_enum_get_info(MPI_T_enum handle, int* count, char* name, int* name_length) {
    return tool::call([&] {
        tool::give(count, static_cast<int>(items_of(handle).size()));
        tool::give(name, name_length, "tutti_communicator_event");
    });
}

int T_enum_get_item(MPI_T_enum handle, int index, int* value, char* name, int* name_length) {
    return tool::call([&] {
        tool::give(name, name_length, tool::row(items_of(handle), index));
        tool::give(value, index);
    });
}

int T_category_get_num(int* count) {
    return tool::give_count(count, tool::categories().size());
}

int T_category_get_index(const char* name, int* index) {
    return tool::give_index(tool::categories(), name, index,
                            [](const tool::Category& each, auto wanted) { return each.name == wanted; });
}

int T_category_get_info(int index, char* name, int* name_length, char* description, int* description_length,
                        int* control_variables, int* performance_variables, int* subcategories) {
    return tool::call([&] {
        const tool::Category& category = tool::row(tool::categories(), index);
        tool::give(name, name_length, category.name);
        tool::give(description, description_length, category.description);
        tool::give(control_variables, category.control_variables);
        tool::give(performance_variables, category.performance_variables);
        tool::give(subcategories, category.categories);
    });
}

int T_category_get_num_events(int index, int* count) {
    return tool::call(
        [&] { required(count, "num_events") = static_cast<int>(tool::row(tool::categories(), index).events); });
}

int T_category_get_cvars(int index, int capacity, int* members) {
    return give_members(index, &tool::Category::control_variables, capacity, members);
}

int T_category_get_pvars(int index, int capacity, int* members) {
    return give_members(index, &tool::Category::performance_variables, capacity, members);
}

int T_category_get_events(int index, int capacity, int* members) {
    return give_members(index, &tool::Category::events, capacity, members);
}

int T_category_get_categories(int index, int capacity, int* members) {
    return give_members(index, &tool::Category::categories, capacity, members);
}

// The categories never change.
int T_category_changed(int* update_number) {
    return tool::give_count(update_number, 0);
}

} // namespace tutti::c
