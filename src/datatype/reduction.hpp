#pragma once

#include "datatype/buffer.hpp"
#include "datatype/kernels.hpp"

#include <array>
#include <atomic>
#include <string_view>

namespace tutti::memory::gpu {
struct Device;
}

namespace tutti::datatype {

/// MPI's name for a predefined operation.
std::string_view name_of(Operation operation);

/// A program's own operation.
class UserFunction : public RefCounted {
public:
    explicit UserFunction(bool commutative) : commutative_(commutative) {}

    bool is_commutative() const { return commutative_; }
    /// in_out[i] = in[i] op in_out[i]. `context` is what the Reduction was given: the type as the program knows it.
    virtual void call(const std::byte* in, const Buffer& in_out, RefCounted& context) const = 0;

private:
    bool commutative_;
};

/// An operation bound to a datatype. Cheap to copy; it keeps the type, and whatever a user's function needs, alive.
class Reduction {
public:
    /// Binds nothing: only to be assigned to.
    Reduction() = default;
    /// Throws ErrorClass::op unless the type is made of one predefined element, which the operation is defined for.
    Reduction(Operation operation, const Datatype& type) : type_(&type), operation_(operation) {
        // Once a predefined type has met an operation, its kernel is in the table.
        const Element element = type.signature().element;
        if (&type == &type_of(element))
            kernel_ = known_kernel(element).load(std::memory_order_relaxed);
        if (!kernel_) [[unlikely]]
            choose_kernel();
    }
    Reduction(const UserFunction& function, const Datatype& type, RefCounted& context)
        : type_(&type), function_(&function), context_(&context), operation_(Operation::user) {}

    /// Lets the operands lie on a GPU. A user's function still sees host memory. `device` must outlive it.
    void allow_gpu_memory(const memory::gpu::Device* device = nullptr) {
        type_ = &type_->on_gpu();
        kernel_ = nullptr;
        device_ = device;
    }
    /// Where an algorithm best keeps its own operands; null for the host.
    const memory::gpu::Device* device() const { return device_; }

    /// result[i] = left[i] op right[i], for `count` elements laid out as type() says. `result` may be either input;
    /// otherwise nothing overlaps. The inputs are not changed unless they are the result.
    void apply(const std::byte* left, const std::byte* right, std::byte* result, Count count) const {
        if (kernel_) [[likely]]
            kernel_(left, right, result, count);
        else
            apply_derived(left, right, result, count);
    }

    /// For a predefined operation: target = operand op target, where `operand` is the part of the packed form that
    /// starts at byte `offset`. It holds whole predefined elements.
    void accumulate(std::span<const std::byte> operand, std::byte* target, Count offset) const;

    /// For a predefined type: the kernel, if the operation computes and has been bound to the type before.
    static Kernel known_kernel_of(Operation operation, const Datatype& type) {
        const auto& kernels = known_kernels[static_cast<std::size_t>(type.signature().element)];
        return operation < Operation::replace
                   ? kernels[static_cast<std::size_t>(operation)].load(std::memory_order_relaxed)
                   : nullptr;
    }

    const Datatype& type() const { return *type_; }
    Operation operation() const { return operation_; }
    bool is_commutative() const { return function_ ? function_->is_commutative() : operation_ < Operation::replace; }
    /// The same number in every process for the same predefined operation, and one number for all users' functions.
    std::uint8_t code() const { return static_cast<std::uint8_t>(operation_); }

private:
    using KernelsOfElement = std::array<std::atomic<Kernel>, static_cast<std::size_t>(Operation::user)>;
    static constinit inline std::array<KernelsOfElement, element_count> known_kernels{};

    std::atomic<Kernel>& known_kernel(Element element) const {
        return known_kernels[static_cast<std::size_t>(element)][code()];
    }
    void choose_kernel();
    Kernel packed_kernel() const;
    void apply_derived(const std::byte* left, const std::byte* right, std::byte* result, Count count) const;
    void apply_staged(const std::byte* left, const std::byte* right, std::byte* result, Count count) const;
    void apply_user(const Buffer& left, const Buffer& right, const Buffer& result) const;
    void apply_user_on_host(const Buffer& left, const Buffer& right, const Buffer& result) const;

    /// Set if the type is predefined and one call does it all.
    Kernel kernel_ = nullptr;
    Ref<const Datatype> type_;
    Ref<const UserFunction> function_;
    Ref<RefCounted> context_;
    const memory::gpu::Device* device_ = nullptr;
    Operation operation_ = Operation::no_op;
};

} // namespace tutti::datatype
