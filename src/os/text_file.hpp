#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace tutti::os {

/// Visits each line of a file that a person wrote, whatever its line ends and byte-order mark. An error from `visit`
/// comes out with the file's name and the line's number. `kind` is what messages call the file.
void for_each_line(std::string_view kind, const std::string& path, const std::function<void(std::string_view)>& visit);

} // namespace tutti::os
