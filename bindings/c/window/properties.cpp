#include "c/attributes.hpp"
#include "c/errors/errhandler.hpp"
#include "c/info.hpp"
#include "c/names.hpp"
#include "c/window/window.hpp"

namespace tutti::c {

int Win_get_group(MPI_Win win, MPI_Group* group) {
    return guarded(win, [&](Window& window) {
        required(group, "group");
        *group = new_handle(window.group());
    });
}

int Win_set_info(MPI_Win win, MPI_Info info) {
    return guarded(win, [&](Window& window) { window.set_hints(hints(info)); });
}

int Win_get_info(MPI_Win win, MPI_Info* info) {
    return guarded(win, [&](Window& window) { give_info(info, window.hints()); });
}

int Win_set_name(MPI_Win win, const char* name) {
    return set_name<Window>(win, name);
}

int Win_get_name(MPI_Win win, char* name, int* length) {
    return get_name<Window>(win, name, length, "MPI_WIN_NULL");
}

int Win_create_keyval(MPI_Win_copy_attr_function* on_copy, MPI_Win_delete_attr_function* on_delete, int* key,
                      void* state) {
    return create_keyval<Window>(on_copy, on_delete, key, state);
}

int Win_free_keyval(int* key) {
    return free_keyval<Window>(key);
}

int Win_set_attr(MPI_Win win, int key, void* value) {
    return set_attribute<Window>(win, key, value);
}

int Win_get_attr(MPI_Win win, int key, void* value, int* flag) {
    return get_attribute<Window>(win, key, value, flag);
}

int Win_delete_attr(MPI_Win win, int key) {
    return delete_attribute<Window>(win, key);
}

int Win_create_errhandler(MPI_Win_errhandler_function* function, MPI_Errhandler* errhandler) {
    return create_errhandler<Window>(function, errhandler);
}

int Win_set_errhandler(MPI_Win win, MPI_Errhandler errhandler) {
    return set_errhandler<Window>(win, errhandler);
}

int Win_get_errhandler(MPI_Win win, MPI_Errhandler* errhandler) {
    return get_errhandler<Window>(win, errhandler);
}

int Win_call_errhandler(MPI_Win win, int code) {
    return call_errhandler<Window>(win, code);
}

} // namespace tutti::c
