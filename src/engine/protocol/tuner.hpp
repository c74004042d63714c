#pragma once

#include "base/numbers.hpp"

#include <array>
#include <chrono>
#include <cstdint>

namespace tutti::engine {

/// How a large message crosses a node while both ranks are in the library.
enum class Method : std::uint8_t {
    short_pipeline, ///< through the start of the ring, which stays in the caches
    long_pipeline, ///< through all of it: some processors overwrite lines sooner once they have left the reader's cache
    get,           ///< one copy, by the receiver
    split,         ///< one copy, half by each
};
inline constexpr int method_count = 4;

/// Finds the quickest method for one kind of message from one peer. That depends on the processor, on where the two
/// run, and on what the program does with its buffers, so it is measured as the job runs: now and then each method has
/// a few turns, and the best has all until the next such trial.
class Tuner {
public:
    enum class Choice : std::uint8_t {
        all,
        least_work, ///< the short pipeline and the get: the others only let two cores overlap better
    };

    Tuner() = default;
    /// `guess` holds until the first trial.
    explicit Tuner(Choice choice, Method guess = Method::short_pipeline) : choice_(choice), best_(guess) {}

    Method next() const { return trying_ < method_count ? static_cast<Method>(trying_) : best_; }
    bool is_in_trial() const { return trying_ < method_count; }
    /// For a turn of next(), in any unit of time for each byte.
    void record(double cost);

private:
    int stride() const { return choice_ == Choice::all ? 1 : 2; }
    bool is_hopeless() const;
    void begin_trial();
    void pass_to(int method);
    void end_trial();

    Choice choice_ = Choice::all;
    Method best_ = Method::short_pipeline;
    /// method_count between trials.
    int trying_ = method_count;
    /// The first turns pay for page faults.
    int turns_left_ = 6;
    int wins_in_a_row_ = 0;
    /// The least of each in the last trial.
    std::array<double, method_count> costs_{};
};

/// A tuner for each class of size, and the timing of their turns. A turn lasts while any large message from the peer is
/// under way, since the messages of a stream overlap.
///
/// Where ranks take turns on the CPUs, that would time the scheduler. What counts there is the time that both sides
/// spend in copying.
class Tuners {
public:
    using Clock = std::chrono::steady_clock;
    using Nanoseconds = std::chrono::duration<double, std::nano>;

    explicit Tuners(bool counts_work);

    /// For a message that has been matched. `is_shared` if a buffer lies in shared memory.
    Method begin(Count bytes, bool is_shared);
    /// `is_telling` unless something else has decided how it went.
    void end(Count bytes, bool is_telling);

    template <typename Copy>
    auto time_work(Copy copy) {
        const Stopwatch stopwatch(counts_work_ && timed_->is_in_trial() ? &work_ : nullptr);
        return copy();
    }
    void add_work(Nanoseconds of_sender) { work_ += of_sender; }

private:
    class Stopwatch {
    public:
        explicit Stopwatch(Nanoseconds* sum) : sum_(sum), start_(sum ? Clock::now() : Clock::time_point()) {}
        Stopwatch(const Stopwatch&) = delete;
        Stopwatch& operator=(const Stopwatch&) = delete;
        ~Stopwatch() {
            if (sum_)
                *sum_ += Clock::now() - start_;
        }

    private:
        Nanoseconds* sum_;
        Clock::time_point start_;
    };

    /// Below 128 KiB, and from there in steps of four.
    static constexpr int size_classes = 5;

    std::array<std::array<Tuner, size_classes>, 2> tuners_;
    Tuner* timed_ = nullptr;
    int under_way_ = 0;
    Count bytes_ = 0;
    bool is_telling_ = false;
    bool counts_work_;
    Clock::time_point start_;
    Nanoseconds work_{};
};

} // namespace tutti::engine
