#include "c/info.hpp"

#include "c/arguments.hpp"

namespace tutti::c {
namespace {

using mpi::Info;

/// It must fit MPI_Info_get_nthkey's buffer with its terminator.
std::string_view info_key(const char* key) {
    if (!key || *key == '\0')
        fail(ErrorClass::info_key, "key is {}", key ? "empty" : "a null pointer");
    return text_within(key, MPI_MAX_INFO_KEY - 1, "key", ErrorClass::info_key);
}

/// Sets the flag, and passes the key's value, if it has one, to `use`.
template <typename Use>
int look_up(MPI_Info info, const char* key, int* flag, Use use) {
    return guarded(info, [&](Info& in) {
        const std::optional<std::string_view> value = in.get(info_key(key));
        required(flag, "flag") = value.has_value();
        if (value)
            use(*value);
    });
}

} // namespace

int Info_create(MPI_Info* info) {
    return guarded([&] { give_info(info, {}); });
}

int Info_create_env(int argc, char** argv, MPI_Info* info) {
    return guarded([&] {
        std::vector<std::string> command_line;
        for (const char* word : list(argv, argv ? argc : 0, "argv", "argc"))
            command_line.emplace_back(text(word, "an element of argv"));
        give_info(info, mpi::describe_launch(std::move(command_line)));
    });
}

int Info_dup(MPI_Info info, MPI_Info* copy) {
    return guarded(info, [&](Info& in) { give_info(copy, in); });
}

int Info_free(MPI_Info* info) {
    return guarded([&] {
        Info& in = object<Info>(required(info, "info"));
        if (in.is_predefined())
            fail(ErrorClass::info, "MPI_INFO_ENV cannot be freed");
        free_handle(in, *info);
    });
}

int Info_set(MPI_Info info, const char* key, const char* value) {
    return guarded(info, [&](Info& in) {
        const std::string_view name = info_key(key);
        if (!value)
            fail(ErrorClass::info_value, "value is a null pointer");
        in.set(name, text_within(value, MPI_MAX_INFO_VAL, "value", ErrorClass::info_value));
    });
}

int Info_delete(MPI_Info info, const char* key) {
    return guarded(info, [&](Info& in) {
        if (!in.erase(info_key(key)))
            fail(ErrorClass::info_nokey, "key is '{}', which the info object does not hold", key);
    });
}

int Info_get(MPI_Info info, const char* key, int length, char* value, int* flag) {
    return look_up(info, key, flag, [&](std::string_view found) {
        copy_text(found, &required(value, "value"), non_negative(length, "valuelen", ErrorClass::arg) + 1);
    });
}

int Info_get_string(MPI_Info info, const char* key, int* capacity, char* value, int* flag) {
    return look_up(info, key, flag,
                   [&](std::string_view found) { offer_text(found, value, required(capacity, "buflen"), "value"); });
}

int Info_get_valuelen(MPI_Info info, const char* key, int* length, int* flag) {
    return look_up(info, key, flag,
                   [&](std::string_view found) { required(length, "valuelen") = static_cast<int>(found.size()); });
}

int Info_get_nkeys(MPI_Info info, int* count) {
    return guarded(info, [&](Info& in) { required(count, "nkeys") = static_cast<int>(in.entries().size()); });
}

int Info_get_nthkey(MPI_Info info, int n, char* key) {
    return guarded(info, [&](Info& in) {
        if (n < 0 || n >= std::ssize(in.entries()))
            fail(ErrorClass::arg, "n is {}, but the info object has {} keys", n, in.entries().size());
        copy_text(in.entries()[n].key, &required(key, "key"), MPI_MAX_INFO_KEY);
    });
}

} // namespace tutti::c
