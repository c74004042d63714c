#include "mpi/io/access.hpp"

#include "mpi/io/two_phase.hpp"

namespace tutti::mpi::io {

/// The data as the file stores it: the program's own buffer, or a converted copy.
class Access::Stage {
public:
    explicit Stage(const Access& access) : access_(access), representation_(access.view_.representation()) {
        if (representation_.is_native())
            return;
        copy_ = std::make_unique_for_overwrite<std::byte[]>(access.stored_bytes_);
        if (access.direction_ == Direction::write)
            convert(access.stored_bytes_);
    }

    Buffer memory() const {
        return copy_ ? datatype::raw_bytes(copy_.get(), access_.stored_bytes_) : access_.data_.memory;
    }

    /// Follows the transfer of some stored bytes, and gives their native size.
    Count finish(Count moved) const {
        if (access_.direction_ == Direction::write)
            return access_.data_.memory.bytes();
        return copy_ ? convert(moved) : moved;
    }

private:
    Count convert(Count bytes) const {
        return representation_.convert(access_.direction_, access_.data_, std::span(copy_.get(), bytes));
    }

    const Access& access_;
    const Representation& representation_;
    std::unique_ptr<std::byte[]> copy_;
};

Access::Access(const Target& target, View view, Direction direction, Data data)
    : target_(target), view_(std::move(view)), direction_(direction), data_(std::move(data)),
      stored_bytes_(view_.representation().stored_bytes(data_)), etypes_(view_.etypes_in(stored_bytes_)) {}

void Access::run_alone(Status& status) const {
    const Stage stage(*this);
    status.bytes = stage.finish(transfer_alone(target_, direction_, region_, stage.memory()));
}

engine::Task Access::run_alone_as_task(Status& status) const {
    const Stage stage(*this);
    Count moved = 0;
    co_await transfer_as_task(target_, direction_, region_, stage.memory(), moved);
    status.bytes = stage.finish(moved);
}

Ref<Request> Access::start(ErrorSink& file, FileThread& thread, FileGroup* group) && {
    target_.thread = &thread;
    // Any other representation may convert by the program's functions.
    const auto runner =
        view_.representation().is_native() ? engine::Runner::any_thread : engine::Runner::program_thread;
    auto make_task = [group, access = std::move(*this)](Status& status) {
        return group ? access.run_together(*group, status) : access.run_alone_as_task(status);
    };
    return make_task_request(&file, Persistence::once, std::move(make_task), runner);
}

engine::Task Access::run_together(FileGroup& group, Status& status) const {
    engine::Turns::Turn turn(group.turns());
    co_await turn;

    // A member whose conversion fails still takes part, with nothing to move.
    Share share{direction_};
    std::optional<Stage> stage;
    share.trouble.attempt([&] {
        share.memory = stage.emplace(*this).memory();
        share.region = region_;
    });
    co_await transfer_together(group, target_, share);

    Count bytes = 0;
    share.trouble.attempt([&] { bytes = stage->finish(share.moved); });
    co_await group.agree(share.trouble);
    status.bytes = bytes;
}

} // namespace tutti::mpi::io
