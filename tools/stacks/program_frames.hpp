#pragma once

#include "stacks/process.hpp"

namespace tutti::stacks {

/// What a thread's stack says about the program: Tutti's frames become the name of the call, Python's interpreter gives
/// way to the script, and the C library's own workings go. `process` is null if it has ended.
std::vector<Frame> program_frames(const RawStack& stack, const Process* process, Symbols& symbols);

/// Whether the thread runs no code but one library's, as do the idle workers of OpenMP and BLAS.
bool is_library_worker(const RawStack& stack, const Process& process);

/// Drops the frames of the handler that runs innermost.
void drop_signal_handler(RawStack& stack);

} // namespace tutti::stacks
