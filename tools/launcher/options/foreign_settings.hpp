#pragma once

#include "launcher/options/option_table.hpp"

namespace tutti::launcher {

/// --mca NAME VALUE. Sets OMPI_MCA_NAME, and whatever stands for it here.
void set_mca_parameter(const Use& use);
/// Honours the variables of Open MPI and Hydra that mean something here. Tutti's own win over them.
void read_foreign_variables(Request& job);

} // namespace tutti::launcher
