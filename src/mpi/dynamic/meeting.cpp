#include "mpi/dynamic/meeting.hpp"

#include "mpi/comm/introduction.hpp"
#include "mpi/comm/setup_context.hpp"

namespace tutti::mpi {

std::string ask_root(Communicator& on, int root, const std::function<std::string()>& make) {
    on.require_intra();
    if (root < 0 || root >= on.size())
        fail(ErrorClass::root, "root is {}, but the communicator has ranks 0 to {}", root, on.size() - 1);
    on.require_intact();
    return SetupContext(on.next_derived_id(), &on).share(*on.local(), root, make);
}

Ref<Communicator> join_introduced(Communicator& on, std::string_view introduction) {
    Ref<Communicator> inter = join_introduced(on.local(), on.session(), introduction);
    inter->inherit_errhandler(on);
    return inter;
}

} // namespace tutti::mpi
