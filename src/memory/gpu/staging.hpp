#pragma once

#include "memory/gpu/context.hpp"

namespace tutti::memory::gpu {

/// The loan of a stream and two pinned buffers, so that the GPU fills or empties one while the CPU does the other.
/// Any thread may use it, whatever its current device.
class Staging {
public:
    static constexpr Count buffer_bytes = mib;
    static constexpr Count table_bytes = 64 * kib;

    /// The first loans in a context make what they lend, and throw if they cannot.
    explicit Staging(const Device& device);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    /// Waits for the work.
    ~Staging();

    /// Whether a loan may outlast a call. If not, so many do that the pinned memory would grow past its bound.
    static bool has_spare();

    const Context& context() const { return context_; }
    std::byte* buffer(int index) const;
    /// More pinned memory, for what a kernel is told about a buffer.
    std::byte* table(int index) const;

    // These start work on the stream.

    void copy(void* to, const void* from, Count bytes);
    void copy(const PitchedCopy& rows);
    /// `argument` is the kernel's only one.
    void launch(Kernel kernel, std::array<unsigned, 2> blocks, unsigned threads, void* argument);

    /// Follows the work on a buffer.
    void mark(int index);
    /// Waits for that up to its latest mark.
    void wait(int index) const;
    /// Waits for all. It also throws if one of the program's kernels has crashed.
    void finish();

private:
    struct Resources;
    struct Pool;

    void make_resources();
    void give_back() const;

    Context context_;
    Pool& pool_;
    Resources* resources_;
    bool has_work_ = false;
};

} // namespace tutti::memory::gpu
