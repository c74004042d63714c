// Takes the place of ../trace.cpp in a build without the OTF2 library. No Trace can be made, so nothing else is called.
#include "profiler/trace.hpp"

#include "base/error.hpp"

namespace tutti::profiler {

struct Trace::Archive {};

Trace::Trace(const std::string& /*folder*/) {
    fail(ErrorClass::unsupported_operation, "this Tutti was built without OTF2; install that and build it again");
}

Trace::~Trace() = default;
void Trace::add_site(SiteId, const profile::CallSite&) {}
void Trace::add_context(std::uint64_t, const profile::Membership&) {}
void Trace::add_call(int, int, SiteId, Nanoseconds, Nanoseconds, std::span<const profile::Event>) {}
void Trace::finish(int) {}
void Trace::discard() const {}

} // namespace tutti::profiler
