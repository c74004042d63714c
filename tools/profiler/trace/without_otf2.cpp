// Takes the place of the other sources here in a build without the OTF2 library. No Trace can be made, so nothing else
// is called.
#include "profiler/trace/archive.hpp"

#include "base/error.hpp"

namespace tutti::profiler {

struct Trace::Archive {};

Trace::Trace(const std::string& /*folder*/) {
    fail(ErrorClass::unsupported_operation, "this Tutti was built without OTF2; install that and build it again");
}

Trace::~Trace() = default;
void Trace::add(const TraceBatch&) {}
void Trace::finish() {}
void Trace::discard() const {}

} // namespace tutti::profiler
