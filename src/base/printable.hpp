#pragma once

#include <string>

namespace tutti {

/// Another program's text, with '?' for each byte that a terminal would act on or that is not UTF-8.
std::string printable(std::string text);

} // namespace tutti
