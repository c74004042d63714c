#pragma once

#include "base/recycled.hpp"
#include "coll/blocks.hpp"

#include <vector>

// The buffers of a collective call. They keep their datatypes alive, since the program may free those at once.
namespace tutti::mpi {

using datatype::Buffer;

/// A buffer, or none where the argument is MPI_IN_PLACE or does not count in this process.
class HeldBuffer {
public:
    HeldBuffer() = default;
    HeldBuffer(const Buffer& buffer) : buffer_(buffer), type_(buffer.type) {}

    const Buffer* get() const { return type_ ? &buffer_ : nullptr; }
    /// Empty if there is none.
    const Buffer& operator*() const { return buffer_; }
    const Buffer* operator->() const { return &buffer_; }

private:
    Buffer buffer_;
    Ref<const datatype::Datatype> type_;
};

/// A buffer for each process or neighbour, or none in the same cases.
class HeldBlocks {
public:
    HeldBlocks() = default;
    HeldBlocks(HeldBlocks&&) = default;
    HeldBlocks& operator=(HeldBlocks&&) = default;

    /// Equal blocks, each following the last.
    static HeldBlocks following(const Buffer& first) { return {first, first.type}; }
    static HeldBlocks repeating(const Buffer& block) { return {coll::Blocks::repeating(block), block.type}; }
    template <typename MakeBlock>
    static HeldBlocks listing(int count, MakeBlock make_block) {
        HeldBlocks blocks({}, &datatype::byte_type());
        blocks.list_.resize(count);
        for (int index = 0; index < count; ++index) {
            const datatype::Datatype* const type = (blocks.list_[index] = make_block(index)).type;
            if (index == 0)
                blocks.type_ = Ref(type);
            else if (type != blocks.list_[index - 1].type)
                blocks.other_types_.emplace_back(type);
        }
        blocks.view_ = coll::Blocks(blocks.list_);
        return blocks;
    }

    const coll::Blocks* get() const { return type_ ? &view_ : nullptr; }
    const coll::Blocks& operator*() const { return view_; }
    Buffer operator[](int index) const { return view_[index]; }

private:
    template <typename T>
    using List = std::vector<T, RecyclingAllocator<T>>;

    HeldBlocks(const coll::Blocks& view, const datatype::Datatype* type) : view_(view), type_(type) {}

    coll::Blocks view_;
    Ref<const datatype::Datatype> type_;
    List<Buffer> list_;
    List<Ref<const datatype::Datatype>> other_types_;
};

/// This process's part in a collective that has a root.
struct Root {
    enum class Role : std::uint8_t {
        root,
        member,
        idle, ///< in the root's group of an intercommunicator
    };

    /// In the root's own group.
    int rank = 0;
    Role role = Role::idle;

    bool is_here() const { return role == Role::root; }
};

} // namespace tutti::mpi
