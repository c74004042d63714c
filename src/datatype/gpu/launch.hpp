#pragma once

#include "datatype/datatype.hpp"
#include "datatype/gpu/kernel_arguments.hpp"
#include "memory/gpu/staging.hpp"

// The host's side of device_code.cu.
namespace tutti::datatype {

/// Whether TUTTI_GPU_KERNELS asks for kernels, and they can be had. The first call in a context compiles them.
bool has_kernels(const memory::gpu::Context& context);

/// Starts the copies that a table in pinned memory lists.
void launch_copies(memory::gpu::Staging& staging, std::span<const Rows> table);

/// Whether a kernel could combine vectors of the type.
bool suits_kernel(Operation operation, const Datatype& type);

/// result = left op right, for `bytes` of a type's data. False, with nothing done, unless the result lies on a GPU that
/// has the kernel.
bool try_combine_on_gpu(Operation operation, const Datatype& type, const std::byte* left, const std::byte* right,
                        std::byte* result, Count bytes);

} // namespace tutti::datatype
