#include "transport/ofi/adapters.hpp"

#include "transport/registration.hpp"

#include <algorithm>

namespace tutti::transport::ofi {

std::vector<std::size_t> choose_rails(std::span<const Adapter> adapters, int turn) {
    // A slower one is likely to be for management. Every process must reach every other on its first rail, so all
    // take that from one network.
    const Adapter& first = *std::ranges::max_element(adapters, {}, &Adapter::bits_per_second);
    std::vector<std::size_t> near;
    std::vector<std::size_t> far;
    std::vector<std::size_t> elsewhere;
    for (std::size_t index = 0; index < adapters.size(); ++index)
        if (const Adapter& each = adapters[index]; each.bits_per_second == first.bits_per_second)
            (each.network != first.network ? elsewhere : each.is_near ? near : far).push_back(index);

    std::vector<std::size_t> rails;
    for (std::vector<std::size_t>* equals : {&near, &far})
        for (std::size_t step = 0; step < equals->size(); ++step)
            rails.push_back((*equals)[(turn + step) % equals->size()]);
    rails.insert(rails.end(), elsewhere.begin(), elsewhere.end());
    rails.resize(std::min(rails.size(), most_rails));
    return rails;
}

} // namespace tutti::transport::ofi
