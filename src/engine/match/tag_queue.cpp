#include "engine/match/tag_queue.hpp"

#include <bit>

namespace tutti::engine {

TagEntry* TagQueue::search(int tag) {
    constexpr int longest_walk = 16;

    if (buckets_.empty()) {
        TagEntry* entry = entries_.front();
        for (int walked = 0; walked < longest_walk; ++walked, entry = Entries::next(*entry))
            if (!entry || entry->tag == tag || entry->tag == any_tag)
                return entry;
        rehash();
    }
    return older(find_in_bucket(tag), wildcards_ > 0 ? find_in_bucket(any_tag) : nullptr);
}

TagEntry* TagQueue::find_in_bucket(int tag) {
    TagEntry* entry = bucket_of(tag).front();
    while (entry && entry->tag != tag)
        entry = Bucket::next(*entry);
    return entry;
}

/// Programs mostly count their tags up, so neighbours get neighbouring buckets. Only the higher bits are scrambled.
TagQueue::Bucket& TagQueue::bucket_of(int tag) {
    const auto bits = static_cast<std::uint32_t>(tag);
    const int width = std::countr_zero(buckets_.size());
    const std::uint64_t shift = (std::uint64_t{bits} >> width) * 0x9e3779b97f4a7c15 >> (64 - width);
    return buckets_[(bits + shift) & (buckets_.size() - 1)];
}

void TagQueue::add_to_bucket(TagEntry& entry) {
    if (size_ > buckets_.size())
        rehash();
    else
        bucket_of(entry.tag).push_back(entry);
}

void TagQueue::erase_from_bucket(TagEntry& entry) {
    if (size_ == 0)
        buckets_.clear();
    else
        bucket_of(entry.tag).erase(entry);
}

void TagQueue::rehash() {
    buckets_.assign(std::bit_ceil(std::size_t{size_} + 1), {});
    for_each([&](TagEntry& entry) { bucket_of(entry.tag).push_back(entry); });
}

} // namespace tutti::engine
