#include "base/error.hpp"
#include "os/thread.hpp"
#include "runtime/pmi/client.hpp"

#if __has_include(<pmix.h>)

#include <dlfcn.h>
#include <pmix.h>

#include <condition_variable>
#include <mutex>
#include <optional>

namespace tutti::runtime::foreign {
namespace {

/// Only calls that every PMIx since version 2 has. The header's macros are avoided, since newer ones call the library.
class PmixLibrary {
    /// Never closed: the library's own thread and exit handlers outlast its use.
    static void* open() {
        void* handle = ::dlopen("libpmix.so.2", RTLD_NOW | RTLD_LOCAL);
        if (!handle)
            fail(ErrorClass::other,
                 "cannot load PMIx ({}); install it (Debian's libpmix2), or add its folder to "
                 "LD_LIBRARY_PATH",
                 ::dlerror());
        return handle;
    }

    template <typename Function>
    Function* find(const char* name) const {
        void* address = ::dlsym(handle_, name);
        if (!address)
            fail(ErrorClass::other, "libpmix.so.2 has no {}", name);
        return reinterpret_cast<Function*>(address);
    }

    void* handle_ = open();

public:
    decltype(&PMIx_Init) init = find<decltype(PMIx_Init)>("PMIx_Init");
    decltype(&PMIx_Put) put = find<decltype(PMIx_Put)>("PMIx_Put");
    decltype(&PMIx_Commit) commit = find<decltype(PMIx_Commit)>("PMIx_Commit");
    decltype(&PMIx_Fence_nb) fence = find<decltype(PMIx_Fence_nb)>("PMIx_Fence_nb");
    decltype(&PMIx_Get) get = find<decltype(PMIx_Get)>("PMIx_Get");
    decltype(&PMIx_Finalize) finalize = find<decltype(PMIx_Finalize)>("PMIx_Finalize");
    decltype(&PMIx_Abort) abort = find<decltype(PMIx_Abort)>("PMIx_Abort");
    decltype(&PMIx_Error_string) describe = find<decltype(PMIx_Error_string)>("PMIx_Error_string");
};

void free_value(pmix_value_t* value) {
    if (value->type == PMIX_STRING)
        std::free(value->data.string); // NOLINT(cppcoreguidelines-no-malloc): the library's allocation
    std::free(value);                  // NOLINT(cppcoreguidelines-no-malloc)
}

class Pmix final : public Client {
public:
    Pmix() {
        const os::LibraryThreads not_the_programs;
        check(library_.init(&self_, nullptr, 0), "PMIx_Init");
        identity_ = {static_cast<int>(self_.rank), number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE),
                     number(self_.rank, PMIX_APPNUM)};
        std::string_view(PMIX_COLLECT_DATA).copy(collect_.key, PMIX_MAX_KEYLEN);
        collect_.value = {PMIX_BOOL, {.flag = true}};
    }

    Identity identity() const override { return identity_; }

    void put(const std::string& key, const std::string& text) override {
        pmix_value_t value{PMIX_STRING, {.string = const_cast<char*>(text.c_str())}};
        check(library_.put(PMIX_GLOBAL, key.c_str(), &value), "PMIx_Put");
    }

    std::string get(int rank, const std::string& key) override {
        const Value value = look_up(static_cast<pmix_rank_t>(rank), key.c_str());
        if (!value || value->type != PMIX_STRING || !value->data.string)
            fail(ErrorClass::other, "PMIx has no '{}' of rank {}", key, rank);
        return value->data.string;
    }

    void enter_fence() override {
        check(library_.commit(), "PMIx_Commit");
        const pmix_status_t status = library_.fence(nullptr, 0, &collect_, 1, end_fence, this);
        if (status != PMIX_SUCCESS)
            end_fence(status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status, this);
    }

    bool leave_fence(os::Deadline deadline) override {
        std::unique_lock lock(mutex_);
        if (!fence_ended_.wait_until(lock, deadline, [this] { return fence_status_.has_value(); }))
            return false;
        check(std::exchange(fence_status_, {}).value_or(PMIX_ERROR), "PMIx_Fence");
        return true;
    }

    void finish() override { check(library_.finalize(nullptr, 0), "PMIx_Finalize"); }
    void abort(int status) override { library_.abort(status, "", nullptr, 0); }

private:
    using Value = std::unique_ptr<pmix_value_t, void (*)(pmix_value_t*)>;

    static void end_fence(pmix_status_t status, void* client) {
        Pmix& self = *static_cast<Pmix*>(client);
        const std::lock_guard lock(self.mutex_);
        self.fence_status_ = status;
        self.fence_ended_.notify_one();
    }

    void check(pmix_status_t status, const char* call) const {
        if (status != PMIX_SUCCESS)
            fail(ErrorClass::other, "{} failed with {}", call, library_.describe(status));
    }

    Value look_up(pmix_rank_t rank, const char* key) const {
        pmix_proc_t owner = self_;
        owner.rank = rank;
        pmix_value_t* value = nullptr;
        return {library_.get(&owner, key, nullptr, 0, &value) == PMIX_SUCCESS ? value : nullptr, free_value};
    }

    /// 0 if the launcher does not say.
    int number(pmix_rank_t rank, const char* key) const {
        const Value value = look_up(rank, key);
        return value && (value->type == PMIX_UINT32 || value->type == PMIX_INT) ? value->data.integer : 0;
    }

    PmixLibrary library_;
    pmix_proc_t self_{};
    Identity identity_;
    pmix_info_t collect_{};
    std::mutex mutex_;
    std::condition_variable fence_ended_;
    std::optional<pmix_status_t> fence_status_;
};

} // namespace

const bool is_built_with_pmix = true;

std::unique_ptr<Client> connect_by_pmix() {
    return std::make_unique<Pmix>();
}

} // namespace tutti::runtime::foreign

#else

const bool tutti::runtime::foreign::is_built_with_pmix = false;

std::unique_ptr<tutti::runtime::foreign::Client> tutti::runtime::foreign::connect_by_pmix() {
    fail(ErrorClass::other, "this Tutti was built without PMIx; under Slurm, use srun --mpi=pmi2");
}

#endif
