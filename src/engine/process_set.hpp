#pragma once

#include "base/process_name.hpp"
#include "base/ref.hpp"

#include <mutex>
#include <vector>

namespace tutti::engine {

/// An immutable, ordered set of processes. It is a stride through one job until it has to be a list, so the usual
/// sets take the same few bytes in a job of any size.
class ProcessSet : public RefCounted {
public:
    static constexpr int absent = -1;

    /// Ranks first.rank, first.rank + stride, and so on, of first's job.
    ProcessSet(ProcessName first, int stride, int size);
    /// The names must differ. A list that is a stride is stored as one.
    explicit ProcessSet(std::vector<ProcessName> names);

    int size() const { return size_; }
    /// This process's rank, or `absent`.
    int own_rank() const { return own_rank_; }

    ProcessName operator[](int rank) const {
        return list_.empty() ? ProcessName{first_.job, first_.rank + rank * stride_} : list_[rank];
    }

    /// The rank of a process, or `absent`. O(1) in a stride and O(log n) in a list.
    int rank_of(ProcessName name) const;
    std::vector<ProcessName> names() const;
    /// The jobs of its members, once each, save this process's own.
    std::vector<JobId> other_jobs() const;
    /// The same in every process for the same members in the same order.
    std::uint64_t hash() const;

    bool operator==(const ProcessSet& other) const;

private:
    ProcessName first_;
    int stride_ = 1;
    int size_ = 0;
    int own_rank_ = absent;
    std::vector<ProcessName> list_;
    /// The ranks of list_, sorted by name on first need.
    mutable std::vector<int> by_name_;
    mutable std::once_flag is_sorted_;
};

} // namespace tutti::engine
