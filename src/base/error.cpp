#include "base/error.hpp"

#include <cerrno>
#include <system_error>

namespace tutti {

void throw_error(ErrorClass error_class, fmt::string_view format, fmt::format_args arguments) {
    throw Error(error_class, fmt::vformat(format, arguments));
}

void fail_with_errno(ErrorClass error_class, std::string_view what) {
    const int number = errno;
    fail(error_class, "{}: {}", what, std::generic_category().message(number));
}

} // namespace tutti
