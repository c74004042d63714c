#pragma once

#include <map>
#include <optional>
#include <string>

namespace tutti::mpi {

/// The error classes and codes that the program has added. Processes that add in the same order get the same numbers.
class AddedErrors {
public:
    struct Entry {
        /// A class is its own.
        int error_class = 0;
        std::optional<std::string> text;
        /// How many added codes a class has.
        int codes = 0;
    };

    /// The numbers lie above the ABI's MPI_ERR_LASTCODE.
    explicit AddedErrors(int last_predefined) : last_predefined_(last_predefined) {}

    /// Null if the program has added no such class or code.
    const Entry* find(int code) const;
    /// The value of MPI_LASTUSEDCODE.
    int highest_class() const;

    int add_class();
    /// The caller has checked that the class is one, predefined or added.
    int add_code(int error_class);
    void set_text(int code, std::string_view text);

    /// What hangs on a class or code must be removed before it is.
    void remove_class(int error_class);
    void remove_code(int code);
    void remove_text(int code);

private:
    int next_number() const;
    Entry& added(int code);
    void remove(int code);

    int last_predefined_;
    std::map<int, Entry> entries_;
};

} // namespace tutti::mpi
