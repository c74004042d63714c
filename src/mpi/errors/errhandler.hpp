#pragma once

#include "mpi/object.hpp"

#include <functional>
#include <optional>
#include <string_view>

namespace tutti::mpi {

/// An error whose code the program chose: one that its callback returned.
class ProgramError : public Error {
public:
    ProgramError(int code, std::string message) : Error(ErrorClass::other, std::move(message)), code_(code) {}
    int code() const { return code_; }

private:
    int code_;
};

class Errhandler final : public Object<Errhandler, Kind::errhandler> {
public:
    static constexpr const char* noun = "error handler";
    static constexpr ErrorClass invalid = ErrorClass::errhandler;

    /// An ABI's thunk round the program's function. It gets the index of the object on which the error arose.
    using Callback = std::function<void(Index object, int& code)>;

    /// With no target it suits every kind of object.
    Errhandler(std::optional<Kind> target, Callback callback) : target_(target), callback_(std::move(callback)) {}

    static Errhandler* make_predefined(Index index);
    static Errhandler& predefined(PredefinedErrhandler which) { return *find(static_cast<Index>(which)); }

    /// Whether it may be set on an object of this kind.
    bool suits(Kind object) const { return !target_ || target_ == object; }

    /// Ends the job with `message`, calls the program's function, or does nothing. Gives the code for the failed call
    /// to return, which the function may have changed.
    int invoke(Index object, int code, std::string_view message);

private:
    Errhandler() = default;

    std::optional<Kind> target_;
    Callback callback_;
};

/// An object on which errors are raised: a communicator, window, file or session.
class ErrorSink : public Handled {
public:
    // Its channel's lock guards it.
    void retain() const noexcept { retain_unshared(); }
    void release() const noexcept { release_unshared(); }

    /// MPI_ERRORS_ARE_FATAL until another is set.
    Errhandler& errhandler() const {
        return errhandler_ ? *errhandler_ : Errhandler::predefined(PredefinedErrhandler::mpi_errors_are_fatal);
    }
    bool has_own_errhandler() const { return static_cast<bool>(errhandler_); }
    void set_errhandler(Ref<Errhandler> errhandler) { errhandler_ = std::move(errhandler); }
    void inherit_errhandler(const ErrorSink& parent) { errhandler_ = parent.errhandler_; }

private:
    Ref<Errhandler> errhandler_;
};

} // namespace tutti::mpi
