#include "mpi/io/storage/striping.hpp"

#include "mpi/io/storage/file_system.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace tutti::mpi::io {
namespace {

// Lustre's interface, as its lustre_user.h has it.
constexpr std::uint32_t plain_magic = 0x0bd10bd0;
constexpr std::uint32_t pooled_magic = 0x0bd30bd0;
constexpr std::uint32_t composite_magic = 0x0bd60bd0;
constexpr unsigned long set_stripe_request = _IOW('f', 154, long);
constexpr Count least_unit = 64 * kib;
constexpr std::uint16_t any = 0xffff;

struct PlainLayout {
    std::uint32_t magic = plain_magic;
    std::uint32_t pattern = 0;
    std::array<std::uint64_t, 2> object{};
    std::uint32_t unit = 0;
    std::uint16_t factor = 0;
    std::uint16_t first_server = any;
};

// A composite layout has a header and a table of components, each of which says where its plain layout lies.
constexpr std::size_t component_count_at = 14;
constexpr std::size_t components_at = 32;
constexpr std::size_t component_bytes = 48;
constexpr std::size_t offset_in_component = 24;

/// Zeros if it lies past the end.
template <typename Field>
Field field_at(const std::vector<std::byte>& layout, std::size_t offset) {
    Field field{};
    if (offset + sizeof field <= layout.size())
        std::memcpy(&field, &layout[offset], sizeof field);
    return field;
}

Striping striping_on_lustre(int descriptor) {
    std::vector<std::byte> bytes(XATTR_SIZE_MAX);
    bytes.resize(std::max<ssize_t>(::fgetxattr(descriptor, "lustre.lov", bytes.data(), bytes.size()), 0));
    std::size_t start = 0;
    // The last component holds the bulk of a large file.
    if (const auto count = field_at<std::uint16_t>(bytes, component_count_at);
        field_at<std::uint32_t>(bytes, 0) == composite_magic && count > 0)
        start = field_at<std::uint32_t>(bytes, components_at + (count - 1) * component_bytes + offset_in_component);
    const auto layout = field_at<PlainLayout>(bytes, start);
    if (layout.magic != plain_magic && layout.magic != pooled_magic)
        return {};
    return {layout.unit, layout.factor == any ? Striping::all_servers : layout.factor};
}

} // namespace

int flags_to_delay_striping() {
    return O_NOCTTY | O_ASYNC;
}

void set_striping(int descriptor, const Striping& wanted) {
    if (magic_of(descriptor) != lustre_magic)
        return;
    PlainLayout layout{.unit = static_cast<std::uint32_t>(round_up(wanted.unit, least_unit)),
                       .factor = static_cast<std::uint16_t>(std::min<Count>(wanted.factor, any))};
    if (PlainLayout usual; ::ioctl(descriptor, set_stripe_request, &layout) != 0)
        ::ioctl(descriptor, set_stripe_request, &usual);
}

Striping striping_of(int descriptor) {
    const std::uint32_t magic = magic_of(descriptor);
    if (struct stat about{}; magic == gpfs_magic && ::fstat(descriptor, &about) == 0)
        return {about.st_blksize};
    return magic == lustre_magic ? striping_on_lustre(descriptor) : Striping{};
}

} // namespace tutti::mpi::io
