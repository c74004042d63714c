#pragma once

#include "generated/mpi.h"

#include <string>
#include <vector>

// Fortran's strings are padded with blanks, and their lengths follow the last argument.
namespace tutti::fortran {

enum class Leading { dropped, kept };

class StringIn {
public:
    StringIn(const char* characters, std::size_t length, Leading leading = Leading::dropped);
    ~StringIn();

    operator const char*() const { return text_.c_str(); }

private:
    std::string text_;
};

/// Leaves Fortran's string alone if the call writes none.
class StringOut {
public:
    StringOut(char* characters, std::size_t length);
    StringOut(const StringOut&) = delete;
    ~StringOut();

    operator char*() { return text_.data(); }

private:
    char* characters_;
    std::size_t length_;
    std::string text_;
};

/// The room for a string, and then the room that it needs. Only C counts a terminator.
class Length {
public:
    explicit Length(MPI_Fint* length) : length_(length), with_terminator_(*length > 0 ? *length + 1 : *length) {}
    Length(const Length&) = delete;
    ~Length() { *length_ = with_terminator_ > 0 ? with_terminator_ - 1 : with_terminator_; }

    operator int*() { return &with_terminator_; }

private:
    MPI_Fint* length_;
    int with_terminator_;
};

/// An array of strings, with a null pointer after the last.
class StringList {
public:
    static StringList counted(const char* characters, std::size_t length, int count);
    /// Takes every `stride`th string, up to a blank one. Empty for MPI_ARGV_NULL, and where it is not `significant`.
    static StringList until_blank(const char* characters, std::size_t length, bool significant, int stride = 1);

    operator char**();

private:
    std::vector<std::string> strings_;
    std::vector<char*> pointers_;
};

/// The arguments of MPI_Comm_spawn_multiple: row i of a matrix belongs to command i.
class StringLists {
public:
    StringLists(const char* characters, std::size_t length, int count);

    operator char***() { return pointers_.empty() ? MPI_ARGVS_NULL : pointers_.data(); }

private:
    std::vector<StringList> lists_;
    std::vector<char**> pointers_;
};

} // namespace tutti::fortran
