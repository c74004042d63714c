#include "abi/staging.hpp"
#include "datatype/constructors.hpp"
#include "engine/protocol/payload.hpp"
#include "memory/kind.hpp"

namespace {

tutti::datatype::DatatypeRef type_of_section(const tutti::abi::SectionLayout& section) {
    using namespace tutti::datatype;
    DatatypeRef type = contiguous(static_cast<tutti::Count>(section.width), byte_type());
    for (const auto& [extent, byte_stride] : section.dimensions)
        type = strided(extent, 1, byte_stride, *type);
    return type;
}

} // namespace

bool tutti_internal_pack_from_gpu(const tutti::abi::SectionLayout& section, std::span<std::byte> packed) {
    return tutti::engine::or_end_job([&] {
        const bool is_on_gpu = !packed.empty() && tutti::memory::is_on_gpu(section.base);
        if (is_on_gpu)
            tutti::datatype::pack(type_of_section(section)->on_gpu(), section.base, 0, packed);
        return is_on_gpu;
    });
}

void tutti_internal_unpack_to_gpu(const tutti::abi::SectionLayout& section, std::size_t offset,
                                  std::span<const std::byte> packed) {
    tutti::engine::or_end_job([&] {
        tutti::datatype::unpack(type_of_section(section)->on_gpu(), section.base, static_cast<tutti::Count>(offset),
                                packed);
    });
}
