// A file's view and pointers, and where each access begins.
#include "mpi/io/file.hpp"

#include <numeric>

namespace tutti::mpi::io {

void File::set_view(std::optional<Count> displacement, Type& etype, Type& filetype, std::string_view representation,
                    const Hints& hints) {
    Count shared_offset = 0;
    if (mode_.sequential) {
        group_.together([] {});
        shared_offset = group_.ask_leader([&] { return shared_pointer_.load(); });
    }
    View view;
    group_.together([&] {
        require_no_split();
        if (!displacement && !mode_.sequential)
            fail(ErrorClass::arg, "disp is MPI_DISPLACEMENT_CURRENT, which needs MPI_MODE_SEQUENTIAL");
        if (displacement && mode_.sequential)
            fail(ErrorClass::arg, "with MPI_MODE_SEQUENTIAL, disp must be MPI_DISPLACEMENT_CURRENT");
        if (displacement.value_or(0) < 0)
            fail(ErrorClass::arg, "disp is {}, but must not be negative", *displacement);
        view = View(displacement ? *displacement : view_.position(shared_offset), etype, filetype,
                    Representation::named(representation), !mode_.read_only);
    });
    // All have left the old view's shared pointer by now, and none goes on before the leader has set the hints.
    if (group_.is_leader())
        shared_pointer_.store(0);
    set_hints(hints);
    view_ = std::move(view);
    pointer_ = 0;
}

Count File::sought(Count current, Count offset, Whence whence) const {
    require_random_access();
    const Count base = whence == Whence::end ? view_.end(size()) : (whence == Whence::current ? current : 0);
    Count target = 0;
    if (__builtin_add_overflow(base, offset, &target) || target < 0)
        fail(ErrorClass::arg, "offset is {}, which leads from {} to a place outside the view", offset, base);
    return target;
}

Count File::pointer() const {
    require_random_access();
    return pointer_;
}

void File::seek(Count offset, Whence whence) {
    pointer_ = sought(pointer_, offset, whence);
}

void File::seek_shared(Count offset, Whence whence) {
    group_.require_same(static_cast<Count>(mix(offset, static_cast<std::uint64_t>(whence))), "offset or whence");
    group_.by_leader([&] { shared_pointer_.store(sought(shared_pointer_.load(), offset, whence)); });
}

Access File::prepare(Direction direction, Data data) {
    if (direction == Direction::write)
        require_writable();
    else if (mode_.write_only)
        fail(ErrorClass::access, "\"{}\" was opened with MPI_MODE_WRONLY", name_);
    return {target(), view_, direction, std::move(data)};
}

Access File::at_offset(Count offset, Direction direction, Data data) {
    require_random_access();
    Access access = prepare(direction, std::move(data));
    access.place(offset);
    return access;
}

Access File::at_pointer(Direction direction, Data data) {
    require_random_access();
    Access access = prepare(direction, std::move(data));
    access.place(pointer_);
    pointer_ += access.etypes();
    return access;
}

Access File::at_shared_pointer(Direction direction, Data data) {
    Access access = prepare(direction, std::move(data));
    access.place(shared_pointer_.advance(access.etypes()));
    return access;
}

Access File::in_rank_order(Direction direction, Data data) {
    std::optional<Access> access;
    group_.together([&] { access.emplace(prepare(direction, std::move(data))); });
    const std::vector<Count> etypes = group_.gather(access->etypes());
    const auto sum_before = [&](int rank) { return std::accumulate(etypes.begin(), etypes.begin() + rank, Count{0}); };
    const Count start = group_.ask_leader([&] { return shared_pointer_.advance(sum_before(group_.size())); });
    access->place(start + sum_before(group_.rank()));
    return std::move(*access);
}

void File::require_no_split() const {
    if (split_)
        fail(ErrorClass::io, "a split collective access to \"{}\" has begun and not ended", name_);
}

Status File::end_split(Direction direction) {
    if (!split_ || split_->direction != direction)
        fail(ErrorClass::io, "no split collective {} of \"{}\" has begun",
             direction == Direction::read ? "read" : "write", name_);
    return std::exchange(split_, std::nullopt)->status;
}

} // namespace tutti::mpi::io
