#include "mpi/io/storage/file_thread.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "engine/progress/wait.hpp"
#include "os/thread.hpp"
#include "runtime/hang/outside_help.hpp"

namespace tutti::mpi::io {

engine::Task FileThread::run(std::function<void()> work) {
    if (!is_running_ && !try_start()) {
        work();
        co_return;
    }
    const runtime::OutsideHelp under_way;
    Item item;
    item.work = std::move(work);
    item.begin();
    items_.push_back(item);
    co_await item;
    if (item.failure)
        std::rethrow_exception(item.failure);
}

bool FileThread::try_start() {
    if (!settings().overlap)
        return false;
    engine::Call::allow_threads();
    if (is_running_)
        return true;
    // The last one has left the lock for good.
    if (thread_)
        ::pthread_join(*std::exchange(thread_, std::nullopt), nullptr);
    try {
        thread_ = os::start_thread(os::Duty::files, [this, &lock = *engine::this_thread.lock] { serve(lock); });
    } catch (const Error&) {
        return false; // Overlap only saves time.
    }
    return is_running_ = true;
}

void FileThread::serve(engine::Lock& lock) {
    engine::this_thread.is_background = true;
    lock.enter(engine::every_channel, engine::Entry::borrow);
    const engine::Call call("a nonblocking file access");
    while (Item* item = items_.front()) {
        try {
            item->work();
        } catch (const std::exception&) {
            item->failure = std::current_exception();
        }
        items_.erase(*item);
        item->finish();
        // The task may have more for this thread.
        engine::progress();
        engine::wake_own_threads();
    }
    is_running_ = false;
}

void FileThread::finish() {
    if (!thread_)
        return;
    engine::wait_until([this] { return !is_running_; }, engine::Wakeup::timeout);
    if (thread_)
        ::pthread_join(*std::exchange(thread_, std::nullopt), nullptr);
}

} // namespace tutti::mpi::io
