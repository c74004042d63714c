// Compiled with optimisation, so that a function is inlined.
#include <cstdlib>
#include <map>
#include <string>

namespace solver {

template <typename T>
struct Grid {
    [[gnu::always_inline]] void touch() const { *cell = 1; } // touch

    template <typename U>
    [[gnu::noinline]] std::size_t operator<<(const U& unused) const {
        touch(); // inlined
        return unused.size();
    }

    volatile int* cell;
};

} // namespace solver

extern "C" void crash_in_template() {
    static volatile int cell;
    const solver::Grid<std::map<int, std::string>> grid{std::getenv("CORRECT") ? &cell : nullptr};
    cell = static_cast<int>(grid << std::string("x")); // shift
}
