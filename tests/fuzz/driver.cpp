// Usage: [FUZZ_INPUTS=N] [FUZZ_SEED=N] fuzz [TARGET...]
#include "base/text.hpp"
#include "engine/progress/call.hpp"
#include "library/library.hpp"
#include "os/descriptor.hpp"
#include "target.hpp"

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace tutti::fuzz {
namespace {

constexpr Count usual_inputs = 3000;
/// A process costs about as much as this many decodings.
constexpr Count isolation_cost = 10;
/// Of the processor, so that a busy machine makes no difference.
constexpr int most_seconds = 30;

Count bytes_left = INT64_MAX;

/// Shared with the children, so that the input in hand outlives a crash.
struct Progress {
    Count done = 0;
    Count accepted = 0;
};

Count variable(const char* name, Count otherwise) {
    const char* text = std::getenv(name); // NOLINT(concurrency-mt-unsafe): there is one thread
    const std::optional<Count> number = text ? parse_integer<Count>(text) : otherwise;
    if (!number || *number < 0)
        fail(ErrorClass::arg, "{} is '{}', but must be a number from 0 up", name, text);
    return *number;
}

class Campaign {
public:
    Campaign(const Target& target, Progress& progress)
        : target_(target), progress_(progress),
          total_(std::ssize(seeds_) +
                 variable("FUZZ_INPUTS", usual_inputs) / (target.is_isolated ? isolation_cost : 1)) {}

    bool run() {
        for (progress_ = {}; progress_.done < total_;) {
            const int status = run_child(target_.is_isolated ? progress_.done + 1 : total_);
            const bool is_refusal = target_.is_isolated && WIFEXITED(status) && WEXITSTATUS(status) == refused_status;
            if (status != 0 && (!is_refusal || is_at_seed()))
                return report(status);
            progress_.done += status != 0;
        }
        fmt::print("{}: {} inputs, {} accepted\n", target_.name, total_, progress_.accepted);
        return true;
    }

private:
    bool is_at_seed() const { return progress_.done < std::ssize(seeds_); }

    /// It depends on the seed and its own number alone.
    std::string input() const {
        std::mt19937_64 random(mix(seed_, progress_.done));
        return is_at_seed() ? seeds_[progress_.done] : mutate(seeds_, random);
    }

    int run_child(Count end) {
        std::fflush(stdout);
        errors_ = os::Descriptor::checked(::memfd_create("errors", 0), "hold a child's errors");
        const pid_t child = ::fork();
        if (child < 0)
            fail_with_errno(ErrorClass::other, "cannot fork");
        if (child == 0) {
            ::dup2(errors_.get(), STDERR_FILENO);
            for (; progress_.done < end; ++progress_.done)
                decode(input());
            ::_exit(0);
        }
        int status = 0;
        ::waitpid(child, &status, 0);
        return status;
    }

    /// Any other exception ends the process.
    void decode(const std::string& input) noexcept {
        // A copy of the exact size lets a sanitizer see a read past the end.
        const std::vector<char> bytes(input.begin(), input.end());
        const itimerval limit{{}, {most_seconds, 0}};
        ::setitimer(ITIMER_PROF, &limit, nullptr);
        bytes_left = target_.allowance;
        try {
            target_.decode({bytes.data(), bytes.size()});
            ++progress_.accepted;
        } catch (const Error& error) {
            if (is_at_seed()) {
                fmt::print(stderr, "a seed was refused: {}\n", error.what());
                std::abort();
            }
        }
        bytes_left = INT64_MAX;
    }

    bool report(int status) const {
        fmt::print("{}: FAILED on input {} of seed {}, with wait status {:#x}{}\n  ", target_.name, progress_.done,
                   seed_, status, WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF ? " (out of time)" : "");
        for (const unsigned char byte : input())
            fmt::print("{:02x}", byte);
        fmt::print("\n{}\n", os::read_file(fmt::format("/proc/self/fd/{}", errors_.get())));
        return false;
    }

    const Target& target_;
    Progress& progress_;
    Inputs seeds_ = target_.seeds();
    Count seed_ = variable("FUZZ_SEED", 1);
    Count total_;
    os::Descriptor errors_;
};

int run(const std::vector<std::string_view>& names) {
    for (const std::string_view name : names)
        if (std::ranges::none_of(targets(), [&](const Target& target) { return name == target.name; }))
            fail(ErrorClass::arg, "there is no target '{}'", name);
    void* page = ::mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int failures = 0;
    for (const Target& target : targets())
        if (names.empty() || std::ranges::count(names, target.name) > 0)
            failures += !Campaign(target, *static_cast<Progress*>(page)).run();
    return failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

} // namespace
} // namespace tutti::fuzz

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the sanitizers' own names
// A sanitizer's usual exit status would read as a refusal.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
    return "abort_on_error=1:handle_abort=1:detect_leaks=0";
}
extern "C" [[gnu::visibility("default")]] const char* __ubsan_default_options() {
    return "abort_on_error=1:print_stacktrace=1";
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// Every allocation counts against the input's allowance.
void* operator new(std::size_t bytes) {
    using tutti::fuzz::bytes_left;
    if (std::cmp_greater(bytes, bytes_left)) {
        std::fprintf(stderr, "an allocation of %zu bytes passes the allowance\n", bytes);
        std::abort();
    }
    bytes_left -= static_cast<tutti::Count>(bytes);
    return std::malloc(bytes);
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
    return operator new(bytes);
}
void* operator new[](std::size_t bytes) {
    return operator new(bytes);
}
void operator delete(void* memory) noexcept {
    std::free(memory);
}
void operator delete[](void* memory) noexcept {
    std::free(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
    std::free(memory);
}
void operator delete[](void* memory, std::size_t /*bytes*/) noexcept {
    std::free(memory);
}

int main(int argc, char** argv) try {
    const tutti::engine::Call call(tutti::library::lock, "a decoder", nullptr);
    tutti::library::start();
    return tutti::fuzz::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
    std::fprintf(stderr, "fuzz: %s\n", error.what());
    return EXIT_FAILURE;
}
