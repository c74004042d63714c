#include "launcher/stdio/writer.hpp"

#include "base/numbers.hpp"
#include "os/thread.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <climits>
#include <condition_variable>
#include <deque>
#include <mutex>

namespace tutti::launcher {
namespace {

/// Up to PIPE_BUF bytes arrive in one piece, so other processes that write to the same pipe cannot split a line.
std::string_view next_chunk(const Destination& to, std::string_view text) {
    if (to.is_regular || text.size() <= PIPE_BUF)
        return text.substr(0, mib);
    return text.substr(0, std::min<std::size_t>(text.rfind('\n', PIPE_BUF - 1), PIPE_BUF - 1) + 1);
}

/// Returns how many bytes are done with.
std::size_t write_some(Destination& to, std::string_view text) {
    if (to.error != 0)
        return text.size();
    if (!to.file)
        to.file = os::Descriptor(::open(to.path.c_str(), O_WRONLY | O_CLOEXEC));
    const std::string_view chunk = next_chunk(to, text);
    const ssize_t count = to.file ? ::write(to.file.get(), chunk.data(), chunk.size()) : -1;
    if (count >= 0)
        return static_cast<std::size_t>(count);
    if (errno == EAGAIN)
        os::wait_for(to.file.get(), POLLOUT, os::never);
    else if (errno != EINTR)
        to.error = errno;
    return 0;
}

} // namespace

struct Writer::Queue {
    using Item = std::pair<std::shared_ptr<Destination>, std::string>;

    void serve(const os::Descriptor& wake_up) {
        for (std::unique_lock lock(mutex);;) {
            changed.wait(lock, [this] { return !items.empty() || is_abandoned; });
            if (is_abandoned)
                return;
            const Item item = std::move(items.front());
            items.pop_front();
            lock.unlock();
            for (std::string_view rest = item.second; !rest.empty() && !is_abandoned; last_progress = os::Clock::now())
                rest.remove_prefix(write_some(*item.first, rest));
            lock.lock();
            backlog -= item.second.size();
            changed.notify_all();
            ::eventfd_write(wake_up.get(), 1);
        }
    }

    std::mutex mutex;
    std::condition_variable changed;
    std::deque<Item> items;
    std::atomic<std::size_t> backlog = 0;
    std::atomic<os::Deadline> last_progress;
    std::atomic<bool> is_abandoned = false;
};

Writer::Writer(std::shared_ptr<const os::Descriptor> wake_up) : queue_(std::make_shared<Queue>()) {
    ::pthread_detach(os::start_thread(os::Duty::streams,
                                      [queue = queue_, wake_up = std::move(wake_up)] { queue->serve(*wake_up); }));
}

Writer::~Writer() {
    std::unique_lock lock(queue_->mutex);
    queue_->changed.wait_for(lock, std::chrono::milliseconds(200), [this] { return backlog() == 0; });
    lock.unlock();
    abandon();
}

void Writer::write(std::shared_ptr<Destination> destination, std::string text) {
    constexpr std::size_t worth_joining = 64 * kib;
    const std::lock_guard lock(queue_->mutex);
    if (queue_->is_abandoned)
        return;
    if (queue_->backlog.fetch_add(text.size()) == 0)
        queue_->last_progress = os::Clock::now();
    std::deque<Queue::Item>& items = queue_->items;
    if (!items.empty() && items.back().first == destination && items.back().second.size() < worth_joining)
        items.back().second += text;
    else
        items.emplace_back(std::move(destination), std::move(text));
    queue_->changed.notify_all();
}

std::size_t Writer::backlog() const {
    return queue_->is_abandoned ? 0 : queue_->backlog.load();
}

os::Deadline Writer::stalled_since() const {
    return backlog() > 0 ? queue_->last_progress.load() : os::never;
}

void Writer::abandon() {
    const std::lock_guard lock(queue_->mutex);
    queue_->is_abandoned = true;
    queue_->items.clear();
    queue_->changed.notify_all();
}

} // namespace tutti::launcher
