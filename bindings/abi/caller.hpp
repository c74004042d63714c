#pragma once

/// While a Fortran procedure calls C on this thread: the address in the program to which that procedure returns.
extern "C" [[gnu::visibility("default"), gnu::tls_model("initial-exec")]] __thread const void* tutti_internal_caller;

// Reports name the program's line that made a call, also where the call came through the Fortran library.
namespace tutti::abi {

inline const void* call_site(const void* return_address) {
    return tutti_internal_caller != nullptr ? tutti_internal_caller : return_address;
}

/// Sets the site of the calls that are made while it lasts. Null leaves each to find its own.
class Caller {
public:
    explicit Caller(const void* site) { tutti_internal_caller = site; }
    Caller(const Caller&) = delete;
    ~Caller() { tutti_internal_caller = outer_; }

private:
    const void* outer_ = tutti_internal_caller;
};

} // namespace tutti::abi
