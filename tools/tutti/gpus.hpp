#pragma once

#include "memory/gpu/driver.hpp"

namespace tutti::command {

struct VisibleGpu {
    /// The assignment that hides all others, such as CUDA_VISIBLE_DEVICES=2.
    std::string selector;
    memory::gpu::Listing listing;
};

/// Those that a program would see in this environment. It starts the drivers, and throws if one fails.
std::vector<VisibleGpu> list_visible_gpus();
/// Prints a line for each: its selector, bus id and name. The launcher reads them.
void print_gpus();

} // namespace tutti::command
