#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

struct fi_info;

// Which of libfabric's providers, and which of its devices, a process uses.
namespace tutti::transport::ofi {

struct InfoDeleter {
    void operator()(fi_info* info) const;
};
using Info = std::unique_ptr<fi_info, InfoDeleter>;

/// Whether a provider, such as "verbs;ofi_rxm", drives hardware that outruns Tutti's own TCP.
bool is_fast(std::string_view provider);
/// Whether the kernel shows a device that a fast provider could drive. It is far cheaper than to load libfabric.
bool has_fabric_device();

/// The bits of a tag that the provider matches.
std::uint64_t tag_mask(const fi_info& info);

/// The first fast provider that serves, or else the first of any kind. Null if none does. Needs the library.
Info best_provider();

} // namespace tutti::transport::ofi
