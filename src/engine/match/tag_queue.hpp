#pragma once

#include "base/intrusive_list.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tutti::engine {

/// Every real tag is zero or above.
inline constexpr int any_tag = -1;

/// A receive's or a message's place in a TagQueue.
struct TagEntry {
    int tag = 0;
    /// Orders receives that wait in different queues.
    std::uint64_t stamp = 0;
    ListLink<TagEntry> in_order;
    ListLink<TagEntry> in_bucket;
};

/// A first-in, first-out queue that is searched by tag. It is a plain list until a search has to walk far; from then
/// until it empties it is hashed too, so that a search costs O(1) however deep the queue.
class TagQueue {
public:
    bool empty() const { return entries_.empty(); }

    [[gnu::always_inline]] void push(TagEntry& entry) {
        entries_.push_back(entry);
        ++size_;
        wildcards_ += entry.tag == any_tag;
        if (!buckets_.empty()) [[unlikely]]
            add_to_bucket(entry);
    }

    [[gnu::always_inline]] void erase(TagEntry& entry) {
        entries_.erase(entry);
        --size_;
        wildcards_ -= entry.tag == any_tag;
        if (!buckets_.empty()) [[unlikely]]
            erase_from_bucket(entry);
    }

    /// The oldest entry that matches. Either `tag` or the entries, but not both, may be any_tag.
    TagEntry* find(int tag) {
        TagEntry* oldest = entries_.front();
        if (!oldest || oldest->tag == tag || tag == any_tag) [[likely]]
            return oldest;
        return size_ == 1 && wildcards_ == 0 ? nullptr : search(tag);
    }

    /// From the oldest on, until `visit` gives true.
    template <typename Visit>
    void visit_until(Visit visit) const {
        for (TagEntry* entry = entries_.front(); entry && !visit(*entry);)
            entry = Entries::next(*entry);
    }
    template <typename Visit>
    void for_each(Visit visit) const {
        visit_until([&](TagEntry& entry) { return visit(entry), false; });
    }

    static TagEntry* older(TagEntry* one, TagEntry* other) {
        return !other || (one && one->stamp < other->stamp) ? one : other;
    }

private:
    using Entries = IntrusiveList<TagEntry, &TagEntry::in_order>;
    using Bucket = IntrusiveList<TagEntry, &TagEntry::in_bucket>;

    TagEntry* search(int tag);
    TagEntry* find_in_bucket(int tag);
    Bucket& bucket_of(int tag);
    void add_to_bucket(TagEntry& entry);
    void erase_from_bucket(TagEntry& entry);
    void rehash();

    Entries entries_;
    std::uint32_t size_ = 0;
    std::uint32_t wildcards_ = 0;
    std::vector<Bucket> buckets_;
};

} // namespace tutti::engine
