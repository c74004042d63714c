#pragma once

#include <cstdint>
#include <memory>
#include <vector>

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

/// The offers of the first fast provider that serves, or else of the first of any kind: that of the adapter for
/// messages, and perhaps one to stripe over. Empty if none serves. See choose_rails() for `turn`. Needs the library.
std::vector<Info> best_rails(int turn);

/// The offer of connected endpoints with atomics on a rail's adapter, or null.
Info offer_of_atomics(const fi_info& rail);

} // namespace tutti::transport::ofi
