#pragma once

namespace tutti::command {

/// Prints the version, the ABIs, the transports that this machine allows, and every setting.
void show_info(bool as_json);

} // namespace tutti::command
