#pragma once

#include "engine/progress/call.hpp"
#include "engine/progress/progress.hpp"
#include "library/library.hpp"
#include "profile/recording.hpp"

// Each generated export opens one of these before it calls the binding.
namespace tutti::c {

using engine::Call;
using engine::count_call;

} // namespace tutti::c
