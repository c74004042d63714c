#include "mpi/check/threads.hpp"

#include "engine/runtime.hpp"
#include "mpi/check/report.hpp"
#include "mpi/instance.hpp"
#include "mpi/world.hpp"

#include <algorithm>
#include <map>
#include <thread>

namespace tutti::mpi::check {
namespace {

/// MPI 5.0, sections 11.4.1 and 11.6, lets any thread call these at any time. The clock and an abort do no harm either.
bool is_always_allowed(std::string_view call) {
    constexpr std::array starts{"MPI_Initialized", "MPI_Finalized",   "MPI_Query_thread", "MPI_Is_thread_main",
                                "MPI_Get_version", "MPI_Get_library", "MPI_Abi_",         "MPI_Info_",
                                "MPI_Error_",      "MPI_Add_error",   "MPI_Remove_error", "MPI_Errhandler_",
                                "MPI_Session_",    "MPI_T_",          "MPI_Wti",          "MPI_Abort"};
    return !call.starts_with("MPI_") ||
           std::ranges::any_of(starts, [&](const char* start) { return call.starts_with(start); });
}

class ThreadWatcher final : public engine::CallObserver {
public:
    explicit ThreadWatcher(ThreadLevel level) : level_(level) {}

    void entered(const engine::Call& call) override {
        std::vector<Origin>& own = calls_[std::this_thread::get_id()];
        own.push_back({call.name(), call.site()});
        // A session has a level of its own, and so has OpenSHMEM.
        if (own.size() > 1 || is_always_allowed(call.name()) || !instance::has_one_user() || world::is_finalized() ||
            engine::current_runtime().model_count() != 1)
            return;
        if (level_ == ThreadLevel::serialized)
            refuse_company(own.front());
        else if (!world::is_main_thread())
            report(Finding::thread_level,
                   fmt::format("a call breaks the thread level, {}",
                               level_ == ThreadLevel::single ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED"),
                   {line_of(own.front(), "is not made by the thread that initialised MPI")},
                   "ask MPI_Init_thread for MPI_THREAD_SERIALIZED or MPI_THREAD_MULTIPLE");
    }

    void left() override {
        const auto own = calls_.find(std::this_thread::get_id());
        if (own == calls_.end())
            return;
        own->second.pop_back();
        if (own->second.empty())
            calls_.erase(own);
    }

private:
    void refuse_company(const Origin& origin) const {
        for (const auto& [thread, calls] : calls_)
            if (thread != std::this_thread::get_id() && !is_always_allowed(calls.front().call))
                report(Finding::thread_level, "a call breaks the thread level, MPI_THREAD_SERIALIZED",
                       {line_of(calls.front(), "has not returned"), line_of(origin, "is made by another thread")},
                       "put a lock round the calls, or ask MPI_Init_thread for MPI_THREAD_MULTIPLE");
    }

    ThreadLevel level_;
    /// Each thread's calls that have not returned. A callback of the program's may make further ones.
    std::map<std::thread::id, std::vector<Origin>> calls_;
};

} // namespace

void watch_thread_level(ThreadLevel level) {
    if (level != ThreadLevel::multiple)
        engine::Call::observe_all(*new ThreadWatcher(level));
}

} // namespace tutti::mpi::check
