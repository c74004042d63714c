#include "mpi/errors/errhandler.hpp"

#include "engine/progress/call.hpp"
#include "runtime/job.hpp"

namespace tutti::mpi {

Errhandler* Errhandler::make_predefined(Index index) {
    return index <= static_cast<Index>(PredefinedErrhandler::mpi_errors_return) ? new Errhandler : nullptr;
}

int Errhandler::invoke(Index object, int code, std::string_view message) {
    if (callback_) {
        const Ref<Errhandler> alive(this);
        const engine::Unlocked outside;
        callback_(object, code);
    } else if (index() != static_cast<Index>(PredefinedErrhandler::mpi_errors_return)) {
        // An exit status has eight bits, and must not read as success.
        constexpr int highest_status = 255;
        runtime::Job::current().abort(code > 0 && code <= highest_status ? code : 1, message);
    }
    return code;
}

} // namespace tutti::mpi
