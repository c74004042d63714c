#pragma once

#include "launcher/options/option_table.hpp"

/// Open MPI 5's options that take a list of directives, as in "--output tag,timestamp:raw".
namespace tutti::launcher {

void set_output(const Use& use);
void set_display(const Use& use);
void set_runtime_options(const Use& use);

} // namespace tutti::launcher
