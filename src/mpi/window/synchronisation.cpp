// A window's synchronisation calls. Each reports refused operations last, once its epoch is in order.
#include "engine/progress/wait.hpp"
#include "mpi/window/window.hpp"

namespace tutti::mpi {
namespace {

enum : int { posted_tag = rma::tag::first_unused, completed_tag };

} // namespace

void Window::fence(bool opens_epoch) {
    epochs_.fence(opens_epoch);
    if (checker_)
        checker_->end_fence_epoch();
    region_.barrier();
    if (checker_)
        checker_->compare_origins();
    region_.report_refusals();
}

std::vector<int> Window::ranks_of(const Group& group) const {
    std::vector<int> ranks(group.size());
    for (int index = 0; index < group.size(); ++index) {
        ranks[index] = region_.members().rank_of((*group.members())[index]);
        if (ranks[index] == engine::ProcessSet::absent)
            fail(ErrorClass::group, "rank {} of the group is not in the window's group", index);
    }
    return ranks;
}

void Window::post(const Group& origins) {
    const std::vector<int> ranks = ranks_of(origins);
    epochs_.post();
    for (const int rank : ranks) {
        exposure_.expect(region_.queues(rank), completed_tag);
        exposure_.send(region_.queues(rank), posted_tag);
    }
}

void Window::start(const Group& targets) {
    const std::vector<int> ranks = ranks_of(targets);
    epochs_.start(ranks);
    Signals posts;
    for (const int rank : ranks)
        posts.expect(region_.queues(rank), posted_tag);
    engine::wait_until([&] { return posts.are_done(); });
    region_.require_unbroken();
}

void Window::complete() {
    Signals completions;
    const std::vector<int> targets = epochs_.complete();
    if (checker_)
        checker_->end_access_epoch();
    for (const int rank : targets)
        region_.flush(rank);
    for (const int rank : targets)
        completions.send(region_.queues(rank), completed_tag);
    engine::wait_until([&] { return completions.are_done(); });
    region_.require_unbroken();
    region_.report_refusals();
}

void Window::wait() {
    epochs_.require_exposure();
    engine::wait_until([&] { return exposure_.are_done(); });
    epochs_.end_exposure();
    if (checker_)
        checker_->compare_origins();
    region_.require_unbroken();
}

bool Window::test() {
    epochs_.require_exposure();
    const auto attempt = [&](Blocking blocking) {
        if (blocking == Blocking::no && !exposure_.are_done() && (engine::poll(), !exposure_.are_done()))
            return false;
        wait();
        return true;
    };
    return races::is_on ? races::test(races::Test::ends, attempt) : attempt(Blocking::no);
}

void Window::lock(int rank, rma::LockMode mode) {
    epochs_.lock(rank);
    if (mode != rma::LockMode::none)
        region_.lock(rank, mode);
}

void Window::unlock(int rank) {
    epochs_.unlock(rank);
    if (checker_)
        checker_->complete(rank);
    region_.unlock(rank);
    region_.report_refusals();
}

void Window::lock_all(bool takes_locks) {
    epochs_.lock_all();
    if (takes_locks)
        region_.lock_all();
}

void Window::unlock_all() {
    epochs_.unlock_all();
    if (checker_)
        checker_->complete(-1);
    region_.unlock_all();
    region_.report_refusals();
}

void Window::flush_all() {
    epochs_.require_passive();
    if (checker_)
        checker_->complete(-1);
    region_.flush_all();
    region_.report_refusals();
}

void Window::flush_locally(int rank) {
    epochs_.require_locked(rank);
    if (checker_)
        checker_->complete_locally(rank);
    region_.flush_locally(rank);
    region_.report_refusals();
}

void Window::flush_all_locally() {
    epochs_.require_passive();
    if (checker_)
        checker_->complete_locally(-1);
    region_.flush_all_locally();
    region_.report_refusals();
}

} // namespace tutti::mpi
