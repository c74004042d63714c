#include "fortran/sections.hpp"

#include "base/immortal.hpp"

#include <cstring>
#include <map>
#include <mutex>

namespace tutti::fortran {

/// A packed copy of an array section.
class Staging {
public:
    Staging(const Descriptor& array, Direction direction) : is_written_(direction != Direction::in) {
        std::memcpy(&array_, &array, offsetof(Descriptor, dimensions) + array.rank * sizeof(Descriptor::Dimension));
        std::ptrdiff_t size = array.element_size;
        for (int dimension = 0; dimension < array.rank; ++dimension)
            size *= array.extent(dimension);
        packed_.resize(static_cast<std::size_t>(size));
        fill();
    }

    void* data() { return packed_.data(); }

    void fill() {
        for_each_element(
            [&](const std::byte* element, std::size_t at) { std::memcpy(&packed_[at], element, width()); });
        if (is_written_)
            delivered_ = packed_;
    }

    /// Stores only the bytes that MPI has changed, since the program may be using the section's others. That also
    /// makes it harmless to do before the transfer is complete.
    void deliver() {
        if (!is_written_)
            return;
        for_each_element([&](std::byte* element, std::size_t at) {
            for (std::size_t i = 0; i < width(); ++i)
                if (const std::byte now = packed_[at + i]; now != delivered_[at + i])
                    element[i] = delivered_[at + i] = now;
        });
    }

private:
    std::size_t width() const { return static_cast<std::size_t>(array_.element_size); }

    /// Calls `visit` with each element and its offset in the copy.
    template <typename Visit>
    void for_each_element(Visit visit) {
        std::array<std::ptrdiff_t, Descriptor::max_rank> position{};
        std::ptrdiff_t offset = 0;
        for (std::size_t at = 0; at < packed_.size(); at += width()) {
            visit(array_.base + offset, at);
            for (int dimension = 0; dimension < array_.rank; ++dimension) {
                offset += array_.byte_stride(dimension);
                if (++position[dimension] < array_.extent(dimension))
                    break;
                offset -= std::exchange(position[dimension], 0) * array_.byte_stride(dimension);
            }
        }
    }

    Descriptor array_{};
    bool is_written_;
    std::vector<std::byte> packed_;
    std::vector<std::byte> delivered_;
};

constinit std::atomic<bool> sections_kept = false;

namespace {

struct Kept {
    int target;
    std::unique_ptr<Staging> staging;
};

constinit std::mutex kept_mutex;

auto& kept() {
    static Immortal<std::multimap<std::pair<Kind, MPI_Fint>, Kept>> by_owner;
    return *by_owner;
}

/// Calls `visit` with each of the owner's copies, and forgets those for which it returns true.
template <typename Visit>
void visit_kept(Owner owner, Visit visit) {
    if (!sections_kept)
        return;
    const std::scoped_lock lock{kept_mutex};
    for (auto [each, last] = kept().equal_range({owner.kind, owner.handle}); each != last;)
        each = visit(each->second) ? kept().erase(each) : std::next(each);
    sections_kept = !kept().empty();
}

} // namespace

Section::Section(const Descriptor* array, Direction direction) : data_(to_buffer(array->base)) {
    if (array->is_contiguous())
        return;
    staging_ = std::make_unique<Staging>(*array, direction);
    data_ = staging_->data();
}

Section::~Section() {
    if (staging_)
        staging_->deliver();
}

void Section::hand_over(Owner owner, int target) {
    const std::scoped_lock lock{kept_mutex};
    kept().emplace(std::pair{owner.kind, owner.handle}, Kept{target, std::move(staging_)});
    sections_kept = true;
}

void refill_sections(const MPI_Fint* requests, int count) {
    for (int i = 0; i < count && sections_kept; ++i)
        visit_kept({Kind::request, requests[i]}, [](Kept& each) {
            each.staging->fill();
            return false;
        });
}

void finish_sections(Owner owner, int target) {
    visit_kept(owner, [&](Kept& each) {
        each.staging->deliver();
        return target == every_target || target == each.target;
    });
}

void abandon_sections(MPI_Fint request) {
    static Immortal<std::vector<std::unique_ptr<Staging>>> in_use;
    int complete = 0;
    if (sections_kept)
        PMPI_Request_get_status(to_c<Kind::request>(request), &complete, MPI_STATUS_IGNORE);
    visit_kept({Kind::request, request}, [&](Kept& each) {
        each.staging->deliver();
        if (complete == 0)
            in_use->push_back(std::move(each.staging));
        return true;
    });
}

void Completion::remember(int count) {
    before_.assign(requests_, requests_ + std::max(count, 0));
}

void Completion::deliver() {
    for (std::size_t i = 0; i < before_.size(); ++i)
        visit_kept({Kind::request, before_[i]}, [&](Kept& each) {
            each.staging->deliver();
            return requests_[i] != before_[i];
        });
}

} // namespace tutti::fortran
