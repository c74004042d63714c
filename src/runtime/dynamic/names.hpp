#pragma once

#include <string>
#include <string_view>

/// Service names, which lie on the host of their publisher's launcher, for all of the user's jobs that reach it.
/// A name goes when its publisher ends, however it ends.
namespace tutti::runtime {

class Job;

/// Throws an error of class service if the name is taken.
void publish_name(Job& job, std::string_view service, std::string_view port);
/// Throws an error of class service unless a process of this job has published the name.
void unpublish_name(Job& job, std::string_view service);
/// Throws an error of class name if nobody has published it.
std::string look_up_name(Job& job, std::string_view service);

} // namespace tutti::runtime
