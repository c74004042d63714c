#pragma once

#include "mpi/check/origins.hpp"
#include "mpi/status.hpp"
#include "runtime/record/event.hpp"

#include <map>
#include <set>

namespace tutti::mpi::races {

/// Tells what this rank's record has for each choice, and ends the job where the program strays from it.
class Replayer {
public:
    /// Fetches the record from the launcher.
    explicit Replayer(runtime::Job& job);

    /// False past the end of a record that was cut short. The program then chooses freely.
    bool has_choice() const { return next_ < record_.choices.size() || record_.is_whole; }
    /// For the present call; null if it was fruitless.
    const std::vector<int>* take_choice(Blocking blocking);
    /// For the present call, which begins that transfer. Nothing if it was no receive that matched any source.
    std::optional<runtime::Match> take_match(std::uint64_t transfer, bool is_wildcard);
    bool was_cancelled(std::uint64_t transfer) const { return cancellations_.contains(transfer); }
    bool is_whole() const { return record_.is_whole; }
    void take_finalize();

    /// `recorded` is the number of the call that the record has instead, or 0.
    [[noreturn]] void stray(const check::Origin& origin, std::string happens, std::uint64_t recorded,
                            std::string was_recorded) const;
    /// The same, for the present call and the choice that was taken last.
    [[noreturn]] void stray_from_choice(std::string happens, std::string was_recorded) const;

private:
    bool is_present_call(std::uint64_t site) const;

    runtime::RankRecord record_;
    std::size_t next_ = 0;
    std::map<std::uint64_t, runtime::Match> matches_;
    std::set<std::uint64_t> cancellations_;
};

} // namespace tutti::mpi::races
