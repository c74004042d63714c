#pragma once

#include <cstdint>
#include <memory>

struct fi_info;

// Which of libfabric's providers, and which of its devices, a process uses.
namespace tutti::transport::ofi {

struct InfoDeleter {
    void operator()(fi_info* info) const;
};
using Info = std::unique_ptr<fi_info, InfoDeleter>;

bool is_fast(const fi_info& info);

/// The bits of a tag that the provider matches.
std::uint64_t tag_mask(const fi_info& info);

/// The first fast provider that serves, or else the first of any kind. Null if none does. Needs the library.
Info best_provider();

} // namespace tutti::transport::ofi
