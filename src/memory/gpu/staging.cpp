#include "memory/gpu/staging.hpp"

#include <atomic>
#include <deque>

namespace tutti::memory::gpu {
namespace {

constinit std::atomic<int> staging_loans = 0;

} // namespace

/// What a failure has left null is made by the next loan.
struct Staging::Resources {
    Stream stream = nullptr;
    std::array<Event, 2> events{};
    void* pinned = nullptr;
};

struct Staging::Pool {
    Resources* take() {
        const std::lock_guard lock(mutex);
        if (idle.empty())
            return &all.emplace_back();
        Resources* latest = idle.back();
        idle.pop_back();
        return latest;
    }

    std::mutex mutex;
    std::deque<Resources> all;
    std::vector<Resources*> idle;
};

Staging::Staging(const Device& device) : context_(device), pool_(context_.state<Pool>()), resources_(pool_.take()) {
    ++staging_loans;
    try {
        if (!resources_->pinned)
            make_resources();
    } catch (...) {
        give_back();
        throw;
    }
}

void Staging::make_resources() {
    constexpr unsigned not_after_default_stream = 1;
    constexpr unsigned without_timing = 2;
    const OnDevice driver(context_.device());
    if (!resources_->stream)
        driver->create_stream(&resources_->stream, not_after_default_stream);
    for (Event& event : resources_->events)
        if (!event)
            driver->create_event(&event, without_timing);
    driver->allocate_pinned(&resources_->pinned, 2 * (buffer_bytes + table_bytes), driver->pinning_flags());
}

Staging::~Staging() {
    try {
        if (has_work_)
            finish();
    } catch (const std::exception&) {
        // It follows a failure that has been reported.
    }
    give_back();
}

void Staging::give_back() const {
    const std::lock_guard lock(pool_.mutex);
    pool_.idle.push_back(resources_);
    --staging_loans;
}

bool Staging::has_spare() {
    constexpr int most_lasting_loans = 8;
    return staging_loans < most_lasting_loans;
}

std::byte* Staging::buffer(int index) const {
    return static_cast<std::byte*>(resources_->pinned) + index * (buffer_bytes + table_bytes);
}

std::byte* Staging::table(int index) const {
    return buffer(index) + buffer_bytes;
}

void Staging::copy(void* to, const void* from, Count bytes) {
    has_work_ = true;
    OnDevice(context_.device())->copy(to, from, bytes, resources_->stream);
}

void Staging::copy(const PitchedCopy& rows) {
    has_work_ = true;
    OnDevice(context_.device())->copy(rows, resources_->stream);
}

void Staging::launch(Kernel kernel, std::array<unsigned, 2> blocks, unsigned threads, void* argument) {
    has_work_ = true;
    OnDevice(context_.device())
        ->launch(kernel, blocks[0], blocks[1], 1, threads, 1, 1, 0, resources_->stream, &argument, nullptr);
}

void Staging::mark(int index) {
    OnDevice(context_.device())->record_event(resources_->events.at(index), resources_->stream);
}

void Staging::wait(int index) const {
    OnDevice(context_.device())->wait_for_event(resources_->events.at(index));
}

void Staging::finish() {
    has_work_ = false;
    OnDevice(context_.device())->wait_for_stream(resources_->stream);
}

} // namespace tutti::memory::gpu
