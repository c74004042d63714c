#include "abi/caller.hpp"

[[gnu::tls_model("initial-exec")]] __thread const void* tutti_internal_caller = nullptr;
