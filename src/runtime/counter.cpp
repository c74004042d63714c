#include "runtime/counter.hpp"

#include "base/wire.hpp"
#include "runtime/dynamic/tunnel.hpp"

namespace tutti::runtime {

using registry::Action;
using registry::Value;

Counter::Counter(Job& job, ProcessName owner, std::string name) : job_(job), owner_(owner), name_(std::move(name)) {}

Counter::~Counter() {
    try {
        if (owner_ == job_.self())
            launcher().ask(registry::Verb::command, wire::encode(registry::Command{{Action::erase, {owner_, name_}}}));
    } catch (const Error&) { // It goes when its owner ends.
    }
}

Count Counter::fetch_add(Count amount) {
    return launcher().execute_one({Action::add, {owner_, name_}, Value::of_integer(amount)}).at(0).value.integer() -
           amount;
}

void Counter::store(Count value) {
    launcher().execute_one({Action::put, {owner_, name_}, Value::of_integer(value)});
}

registry::Proxy& Counter::launcher() {
    if (owner_.job == job_.self().job)
        return job_.launcher();
    if (!other_launcher_)
        other_launcher_ = reach_launcher(job_.self(), owner_.job);
    return *other_launcher_;
}

} // namespace tutti::runtime
