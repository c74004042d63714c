#pragma once

#include "registry/operation.hpp"

#pragma GCC visibility push(default)
#include <tutti.h>
#pragma GCC visibility pop

#include <cstdlib>
#include <memory>

namespace tutti::c_api {

struct FreeEntries {
    void operator()(tutti_entry* entries) const { std::free(entries); }
};
using OwnedEntries = std::unique_ptr<tutti_entry, FreeEntries>;

registry::Operation from_c(const tutti_operation& operation);
/// One block that holds the entries and all that they point to. Null if there are none.
OwnedEntries to_c(const registry::Entries& entries);
int to_c(ErrorClass error_class);

} // namespace tutti::c_api
