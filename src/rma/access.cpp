#include "rma/access.hpp"

#include <algorithm>

namespace tutti::rma {

template <typename Word>
Count Update::apply_by_exchange(std::byte* target) const {
    const std::atomic_ref word(*reinterpret_cast<Word*>(target));
    for (Word old = word.load();;) {
        Word updated = old;
        apply_to_word<sizeof(Word)>(reinterpret_cast<std::byte*>(&updated));
        if (updated == old || word.compare_exchange_strong(old, updated))
            return sizeof(Word);
    }
}

Count Update::apply_piece_atomically(std::byte* target, Count done) const {
    if ((bytes != 8 && bytes != 4) || reinterpret_cast<Count>(target) % bytes != 0 || !is_one_element())
        return apply_piece(target, done);
    return bytes == 8 ? apply_by_exchange<std::uint64_t>(target) : apply_by_exchange<std::uint32_t>(target);
}

Count Update::apply_staged(std::byte* target, Count done) const {
    using Stage = std::array<std::byte, 8 * kib>;
    const Datatype& type = reduction.type();
    const Count element_size = info(type.signature().element).size;
    const Count length = std::min(bytes - done, Count{sizeof(Stage)} / element_size * element_size);

    Stage old;
    Stage packed;
    if (result.count > 0)
        pack(type, target, done, std::span(old.data(), length));
    if (operand.count > 0 && (!expected || std::memcmp(old.data(), expected, length) == 0)) {
        const std::span piece(operand.is_contiguous() ? operand.data() + done : packed.data(), length);
        if (!operand.is_contiguous())
            pack(*operand.type, operand.base, done, piece);
        reduction.accumulate(piece, target, done);
    }
    if (result.count > 0)
        unpack(*result.type, result.base, done, std::span(old.data(), length));
    return done + length;
}

} // namespace tutti::rma
