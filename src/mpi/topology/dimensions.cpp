#include "mpi/topology/dimensions.hpp"

#include "base/numbers.hpp"

#include <algorithm>
#include <climits>
#include <vector>

namespace tutti::mpi {
namespace {

/// Ascending, with repeats.
std::vector<int> prime_factors(int number) {
    std::vector<int> primes;
    for (int prime = 2; prime <= number / prime; ++prime)
        for (; number % prime == 0; number /= prime)
            primes.push_back(prime);
    if (number > 1)
        primes.push_back(number);
    return primes;
}

/// Ascending.
std::vector<int> divisors(const std::vector<int>& primes) {
    std::vector<int> all{1};
    for (const int prime : primes) {
        for (std::size_t each = all.size(); each-- > 0;)
            all.push_back(all[each] * prime);
        std::sort(all.begin(), all.end());
        all.erase(std::unique(all.begin(), all.end()), all.end());
    }
    return all;
}

/// Stops growing once it has passed every int.
Count power(Count base, std::size_t exponent) {
    Count result = 1;
    for (; exponent > 0 && result <= INT_MAX; --exponent)
        result *= base;
    return result;
}

/// Branch and bound over the non-increasing factorisations, in lexicographic order.
class FactorSearch {
public:
    FactorSearch(int product, const std::vector<int>& primes, std::size_t count)
        : divisors_(divisors(primes)), trial_(count) {
        extend(0, product, primes.back(), product);
    }

    const std::vector<int>& best() const { return best_; }

private:
    bool beats_best() const {
        return trial_.front() - trial_.back() < spread_ ||
               std::lexicographical_compare(best_.rbegin(), best_.rend(), trial_.rbegin(), trial_.rend());
    }

    void extend(std::size_t place, int rest, int lowest, int highest) {
        const std::size_t later = trial_.size() - place - 1;
        for (const int factor : divisors_) {
            if (factor > highest)
                break;
            if (factor < lowest || rest % factor != 0 || power(factor, later + 1) < rest)
                continue;
            trial_[place] = factor;
            // To match the best so far, no factor may be smaller than this.
            const int least = std::max(1, trial_.front() - spread_);
            if (factor < least)
                continue;
            if (power(least, later) > rest / factor)
                break;
            if (later > 0) {
                extend(place + 1, rest / factor, 1, factor);
            } else if (factor == rest && beats_best()) {
                best_ = trial_;
                spread_ = trial_.front() - factor;
            }
        }
    }

    std::vector<int> divisors_;
    std::vector<int> trial_;
    std::vector<int> best_;
    int spread_ = INT_MAX;
};

/// Largest first. Factors of 1 may be left off the end.
std::vector<int> balanced_factors(int product, std::size_t count) {
    const std::vector<int> primes = prime_factors(product);
    if (primes.size() <= count)
        return {primes.rbegin(), primes.rend()};
    return FactorSearch(product, primes, count).best();
}

} // namespace

void balance_dimensions(int processes, std::span<int> lengths) {
    if (processes <= 0)
        fail(ErrorClass::arg, "nnodes is {}, but must be positive", processes);
    int rest = processes;
    for (const int length : lengths) {
        if (length < 0)
            fail(ErrorClass::dims, "dims holds {}, but no length may be negative", length);
        if (length > 0 && rest % length != 0)
            fail(ErrorClass::dims, "the product of the lengths in dims does not divide nnodes, which is {}", processes);
        rest /= std::max(length, 1);
    }
    const auto open = static_cast<std::size_t>(std::count(lengths.begin(), lengths.end(), 0));
    if (open == 0 && rest != 1)
        fail(ErrorClass::dims, "dims leaves no length open, and its product is not nnodes, which is {}", processes);
    const std::vector<int> factors = balanced_factors(rest, open);
    auto next = factors.begin();
    for (int& length : lengths)
        if (length == 0)
            length = next == factors.end() ? 1 : *next++;
}

} // namespace tutti::mpi
