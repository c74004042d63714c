#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace tutti::os {

/// The whole file, as UTF-8. Throws if it is larger than that, or is a pipe that does not end soon.
std::string read_text(std::string_view kind, const std::string& path, std::size_t most_bytes);

/// Visits each line of a file that a person wrote, whatever its line ends and byte-order mark. An error from `visit`
/// comes out with the file's name and the line's number. `kind` is what messages call the file.
void for_each_line(std::string_view kind, const std::string& path, const std::function<void(std::string_view)>& visit);

} // namespace tutti::os
