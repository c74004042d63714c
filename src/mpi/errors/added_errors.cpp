#include "mpi/errors/added_errors.hpp"

#include "base/numbers.hpp"

namespace tutti::mpi {

const AddedErrors::Entry* AddedErrors::find(int code) const {
    const auto found = entries_.find(code);
    return found == entries_.end() ? nullptr : &found->second;
}

AddedErrors::Entry& AddedErrors::added(int code) {
    if (!find(code))
        fail(ErrorClass::arg, "{} is no error class or code that the program has added", code);
    return entries_[code];
}

int AddedErrors::highest_class() const {
    for (auto each = entries_.rbegin(); each != entries_.rend(); ++each)
        if (each->first == each->second.error_class)
            return each->first;
    return last_predefined_;
}

int AddedErrors::next_number() const {
    return checked_cast<int>(Count{entries_.empty() ? last_predefined_ : entries_.rbegin()->first} + 1);
}

int AddedErrors::add_class() {
    const int number = next_number();
    entries_[number].error_class = number;
    return number;
}

int AddedErrors::add_code(int error_class) {
    const int number = next_number();
    entries_[number].error_class = error_class;
    if (find(error_class))
        ++added(error_class).codes;
    return number;
}

void AddedErrors::set_text(int code, std::string_view text) {
    added(code).text = text;
}

void AddedErrors::remove(int code) {
    if (added(code).text)
        fail(ErrorClass::arg, "error {} still has a string; call MPI_Remove_error_string first", code);
    entries_.erase(code);
}

void AddedErrors::remove_class(int error_class) {
    const Entry& entry = added(error_class);
    if (entry.error_class != error_class)
        fail(ErrorClass::arg, "errorclass is {}, which is a code and not a class", error_class);
    if (entry.codes > 0)
        fail(ErrorClass::arg, "error class {} still has {} codes; remove them first", error_class, entry.codes);
    remove(error_class);
}

void AddedErrors::remove_code(int code) {
    const int error_class = added(code).error_class;
    if (error_class == code)
        fail(ErrorClass::arg, "errorcode is {}, which is a class; call MPI_Remove_error_class", code);
    remove(code);
    if (find(error_class))
        --added(error_class).codes;
}

void AddedErrors::remove_text(int code) {
    if (!std::exchange(added(code).text, std::nullopt))
        fail(ErrorClass::arg, "error {} has no string", code);
}

} // namespace tutti::mpi
