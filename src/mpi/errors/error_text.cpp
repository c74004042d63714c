#include "mpi/errors/error_text.hpp"

#include "base/immortal.hpp"

#include <array>

namespace tutti::mpi {
namespace {

struct ClassText {
    const char* name;
    const char* meaning;
};

constexpr std::array texts{
    ClassText{"MPI_SUCCESS", "no error"},
    ClassText{"MPI_ERR_BUFFER", "invalid buffer"},
    ClassText{"MPI_ERR_COUNT", "invalid count"},
    ClassText{"MPI_ERR_TYPE", "invalid datatype"},
    ClassText{"MPI_ERR_TAG", "invalid tag"},
    ClassText{"MPI_ERR_COMM", "invalid communicator"},
    ClassText{"MPI_ERR_RANK", "invalid rank"},
    ClassText{"MPI_ERR_REQUEST", "invalid request"},
    ClassText{"MPI_ERR_ROOT", "invalid root"},
    ClassText{"MPI_ERR_GROUP", "invalid group"},
    ClassText{"MPI_ERR_OP", "invalid operation"},
    ClassText{"MPI_ERR_TOPOLOGY", "invalid topology"},
    ClassText{"MPI_ERR_DIMS", "invalid dimensions"},
    ClassText{"MPI_ERR_ARG", "invalid argument"},
    ClassText{"MPI_ERR_UNKNOWN", "unknown error"},
    ClassText{"MPI_ERR_TRUNCATE", "message truncated"},
    ClassText{"MPI_ERR_OTHER", "error of no other class"},
    ClassText{"MPI_ERR_INTERN", "internal error"},
    ClassText{"MPI_ERR_PENDING", "request still pending"},
    ClassText{"MPI_ERR_IN_STATUS", "the error codes are in the statuses"},
    ClassText{"MPI_ERR_ACCESS", "permission denied"},
    ClassText{"MPI_ERR_AMODE", "invalid access mode"},
    ClassText{"MPI_ERR_ASSERT", "invalid assertion"},
    ClassText{"MPI_ERR_BAD_FILE", "invalid file name"},
    ClassText{"MPI_ERR_BASE", "invalid base address"},
    ClassText{"MPI_ERR_CONVERSION", "data conversion failed"},
    ClassText{"MPI_ERR_DISP", "invalid displacement"},
    ClassText{"MPI_ERR_DUP_DATAREP", "data representation already defined"},
    ClassText{"MPI_ERR_FILE_EXISTS", "file exists"},
    ClassText{"MPI_ERR_FILE_IN_USE", "file in use"},
    ClassText{"MPI_ERR_FILE", "invalid file handle"},
    ClassText{"MPI_ERR_INFO_KEY", "invalid info key"},
    ClassText{"MPI_ERR_INFO_NOKEY", "no such info key"},
    ClassText{"MPI_ERR_INFO_VALUE", "invalid info value"},
    ClassText{"MPI_ERR_INFO", "invalid info object"},
    ClassText{"MPI_ERR_IO", "input or output failed"},
    ClassText{"MPI_ERR_KEYVAL", "invalid attribute key"},
    ClassText{"MPI_ERR_LOCKTYPE", "invalid lock type"},
    ClassText{"MPI_ERR_NAME", "no such service name"},
    ClassText{"MPI_ERR_NO_MEM", "out of memory"},
    ClassText{"MPI_ERR_NOT_SAME", "processes disagree on a collective call"},
    ClassText{"MPI_ERR_NO_SPACE", "no space left"},
    ClassText{"MPI_ERR_NO_SUCH_FILE", "no such file"},
    ClassText{"MPI_ERR_PORT", "invalid port"},
    ClassText{"MPI_ERR_QUOTA", "quota exceeded"},
    ClassText{"MPI_ERR_READ_ONLY", "read-only file or file system"},
    ClassText{"MPI_ERR_RMA_ATTACH", "memory cannot be attached"},
    ClassText{"MPI_ERR_RMA_CONFLICT", "conflicting accesses to a window"},
    ClassText{"MPI_ERR_RMA_RANGE", "access outside the window"},
    ClassText{"MPI_ERR_RMA_SHARED", "memory cannot be shared"},
    ClassText{"MPI_ERR_RMA_SYNC", "wrong synchronisation of one-sided calls"},
    ClassText{"MPI_ERR_SERVICE", "invalid service name"},
    ClassText{"MPI_ERR_SIZE", "invalid size"},
    ClassText{"MPI_ERR_SPAWN", "processes could not be started"},
    ClassText{"MPI_ERR_UNSUPPORTED_DATAREP", "unsupported data representation"},
    ClassText{"MPI_ERR_UNSUPPORTED_OPERATION", "unsupported operation"},
    ClassText{"MPI_ERR_WIN", "invalid window"},
    ClassText{"MPI_ERR_RMA_FLAVOR", "wrong flavour of window"},
    ClassText{"MPI_ERR_PROC_ABORTED", "a peer has aborted"},
    ClassText{"MPI_ERR_VALUE_TOO_LARGE", "value too large to store"},
    ClassText{"MPI_ERR_SESSION", "invalid session"},
    ClassText{"MPI_ERR_ERRHANDLER", "invalid error handler"},
    ClassText{"MPI_ERR_ABI", "mismatch of ABIs"},
    ClassText{"MPIX_ERR_PROC_FAILED", "a process has failed"},
    ClassText{"MPIX_ERR_PROC_FAILED_PENDING", "a process has failed, and the request is still pending"},
    ClassText{"MPIX_ERR_REVOKED", "the communicator has been revoked"},
};
static_assert(texts.size() == static_cast<std::size_t>(ErrorClass::revoked) + 1);

struct LatestError {
    ErrorClass error_class = ErrorClass::success;
    std::string message;
};

LatestError& latest_error() {
    static Immortal<LatestError> latest;
    return *latest;
}

} // namespace

const char* name_of(ErrorClass error_class) {
    return texts.at(static_cast<std::size_t>(error_class)).name;
}

void remember_error(ErrorClass error_class, std::string message) {
    latest_error() = {error_class, std::move(message)};
}

std::string describe(ErrorClass error_class) {
    const auto [name, meaning] = texts.at(static_cast<std::size_t>(error_class));
    const LatestError& latest = latest_error();
    if (error_class != latest.error_class || latest.message.empty())
        return fmt::format("{}: {}", name, meaning);
    return fmt::format("{}: {} (latest: {})", name, meaning, latest.message);
}

} // namespace tutti::mpi
