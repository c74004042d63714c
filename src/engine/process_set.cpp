#include "engine/process_set.hpp"

#include "base/numbers.hpp"
#include "engine/runtime.hpp"

#include <algorithm>
#include <numeric>

namespace tutti::engine {
namespace {

ProcessName self() {
    return current_runtime().job().self();
}

} // namespace

// Equal sets are stored alike, whichever constructor made them: operator== and hash() rely on it.
ProcessSet::ProcessSet(ProcessName first, int stride, int size)
    : first_(size > 0 ? first : ProcessName{}), stride_(size > 1 ? stride : 1), size_(size) {
    own_rank_ = size > 0 ? rank_of(self()) : absent;
}

ProcessSet::ProcessSet(std::vector<ProcessName> names) : size_(static_cast<int>(names.size())) {
    if (names.empty())
        return;
    if (const auto own = std::find(names.begin(), names.end(), self()); own != names.end())
        own_rank_ = static_cast<int>(own - names.begin());
    first_ = names.front();
    stride_ = size_ > 1 ? names[1].rank - first_.rank : 1;
    const auto breaks_stride = [&](ProcessName one, ProcessName next) {
        return next.job != one.job || next.rank - one.rank != stride_;
    };
    if (std::adjacent_find(names.begin(), names.end(), breaks_stride) != names.end())
        list_ = std::move(names);
}

int ProcessSet::rank_of(ProcessName name) const {
    if (list_.empty()) {
        const int distance = name.rank - first_.rank;
        const int rank = stride_ == 1 ? distance : distance / stride_;
        return name.job == first_.job && rank * stride_ == distance && rank >= 0 && rank < size_ ? rank : absent;
    }
    std::call_once(is_sorted_, [this] {
        by_name_.resize(list_.size());
        std::iota(by_name_.begin(), by_name_.end(), 0);
        std::sort(by_name_.begin(), by_name_.end(), [&](int one, int other) { return list_[one] < list_[other]; });
    });
    const auto found =
        std::partition_point(by_name_.begin(), by_name_.end(), [&](int rank) { return list_[rank] < name; });
    return found != by_name_.end() && list_[*found] == name ? *found : absent;
}

std::vector<ProcessName> ProcessSet::names() const {
    std::vector<ProcessName> all(size_);
    for (int rank = 0; rank < size_; ++rank)
        all[rank] = (*this)[rank];
    return all;
}

std::vector<JobId> ProcessSet::other_jobs() const {
    std::vector<JobId> jobs;
    const JobId own = self().job;
    const int telling = list_.empty() ? std::min(size_, 1) : size_;
    for (int rank = 0; rank < telling; ++rank)
        if (const JobId job = (*this)[rank].job; job != own && std::find(jobs.begin(), jobs.end(), job) == jobs.end())
            jobs.push_back(job);
    return jobs;
}

std::uint64_t ProcessSet::hash() const {
    std::uint64_t hash = mix(mix(first_.bits(), stride_), size_);
    for (const ProcessName name : list_)
        hash = mix(hash, name.bits());
    return hash;
}

bool ProcessSet::operator==(const ProcessSet& other) const {
    return first_ == other.first_ && stride_ == other.stride_ && size_ == other.size_ && list_ == other.list_;
}

} // namespace tutti::engine
