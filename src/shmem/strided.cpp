#include "shmem/strided.hpp"

#include <cstring>

namespace tutti::shmem {

datatype::DatatypeRef Comb::type() const {
    datatype::Builder tooth;
    tooth.append(0, block, datatype::byte_type());
    datatype::Builder whole;
    whole.append(0, count, stride, *std::move(tooth).finish());
    return std::move(whole).finish();
}

void Comb::copy_to(const Comb& to) const {
    const auto copy_blocks = [&](auto bytes) {
        for (Count index = 0; index < count; ++index)
            std::memmove(to.first + index * to.stride, first + index * stride, bytes);
    };
    if (block == 8)
        copy_blocks(std::integral_constant<std::size_t, 8>{});
    else if (block == 4)
        copy_blocks(std::integral_constant<std::size_t, 4>{});
    else
        copy_blocks(block);
}

} // namespace tutti::shmem
