#include "fault/monitor.hpp"

namespace tutti::fault {

void Monitor::install(engine::Runtime& runtime) {
    runtime.set_hooks(std::unique_ptr<Monitor>(new Monitor(runtime)));
    current().failures.watch(runtime.job().self().job);
}

} // namespace tutti::fault
