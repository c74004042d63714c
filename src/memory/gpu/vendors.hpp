#pragma once

#include "memory/gpu/driver.hpp"

#include <span>

// What Driver::bind() chooses between, and what the two share.
namespace tutti::memory::gpu {

std::unique_ptr<Driver> bind_cuda(void* library);
std::unique_ptr<Driver> bind_hip(void* library);

/// Loads a module that NVRTC or hipRTC has compiled: the first of `libraries` that is installed and can. Throws if none
/// is.
Module compile_with_any(const Driver& driver, std::span<const char* const> libraries, const char* source,
                        std::span<const char* const> options);

} // namespace tutti::memory::gpu
