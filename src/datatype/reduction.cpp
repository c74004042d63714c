#include "datatype/reduction.hpp"

#include "datatype/gpu/launch.hpp"
#include "datatype/stage.hpp"

#include <algorithm>

namespace tutti::datatype {
namespace {

/// Calls step(offset, length) for pieces of `bytes` that fit a stage and split no element.
template <typename Step>
void for_each_piece(const Stage& stage, Count bytes, Count element_size, Step step) {
    const Count most = stage.size() / element_size * element_size;
    for (Count offset = 0; offset < bytes; offset += most)
        step(offset, std::min(most, bytes - offset));
}

std::string_view describe(Category category) {
    constexpr std::array names{"uninterpreted bytes", "wide characters",   "integers",
                               "unsigned integers",   "logical values",    "floating-point numbers",
                               "complex numbers",     "pairs of this kind"};
    return names[static_cast<std::size_t>(category)];
}

} // namespace

std::string_view name_of(Operation operation) {
    constexpr std::array names{"MPI_SUM",    "MPI_MIN",    "MPI_MAX",     "MPI_PROD",  "MPI_BAND",
                               "MPI_BOR",    "MPI_BXOR",   "MPI_LAND",    "MPI_LOR",   "MPI_LXOR",
                               "MPI_MINLOC", "MPI_MAXLOC", "MPI_REPLACE", "MPI_NO_OP", "a user's operation"};
    return names[static_cast<std::size_t>(operation)];
}

void Reduction::choose_kernel() {
    if (operation_ == Operation::replace || operation_ == Operation::no_op || type_->size() == 0)
        return;
    const std::optional<Element> element = type_->element();
    if (!element)
        fail(ErrorClass::op, "{} is not defined for a datatype that mixes predefined types; use MPI_Op_create",
             name_of(operation_));
    const Kernel kernel = find_kernel(operation_, *element, Spacing::padded, best_instruction_set());
    if (!kernel)
        fail(ErrorClass::op, "{} is not defined for {}", name_of(operation_), describe(info(*element).category));
    known_kernel(*element).store(kernel, std::memory_order_relaxed);
    if (type_.get() == &type_of(*element))
        kernel_ = kernel;
}

Kernel Reduction::packed_kernel() const {
    const Element element = type_->signature().element;
    if (info(element).category == Category::pair)
        return find_kernel(operation_, element, Spacing::packed, InstructionSet::baseline);
    return known_kernel(element).load(std::memory_order_relaxed);
}

[[gnu::noinline]] void Reduction::apply_derived(const std::byte* left, const std::byte* right, std::byte* result,
                                                Count count) const {
    const auto buffer = [&](const std::byte* base) { return Buffer{displace(base, 0), count, type_.get()}; };
    if (function_)
        return apply_user(buffer(left), buffer(right), buffer(result));
    if (operation_ == Operation::replace || operation_ == Operation::no_op)
        return copy(buffer(operation_ == Operation::replace ? left : right), buffer(result));
    if (count == 0 || type_->size() == 0)
        return;
    if (type_->is_on_gpu() && try_combine_on_gpu(operation_, *type_, buffer(left).data(), buffer(right).data(),
                                                 buffer(result).data(), count * type_->size()))
        return;
    if (!type_->is_contiguous(count))
        return apply_staged(left, right, result, count);
    packed_kernel()(buffer(left).data(), buffer(right).data(), buffer(result).data(),
                    count * type_->signature().copies);
}

void Reduction::apply_staged(const std::byte* left, const std::byte* right, std::byte* result, Count count) const {
    const Kernel kernel = packed_kernel();
    const Count element_size = info(type_->signature().element).size;
    Stage lefts(*type_, count * type_->size());
    Stage rights(*type_, count * type_->size());
    for_each_piece(lefts, count * type_->size(), element_size, [&](Count offset, Count length) {
        pack(*type_, left, offset, std::span(lefts.data(), length));
        pack(*type_, right, offset, std::span(rights.data(), length));
        kernel(lefts.data(), rights.data(), rights.data(), length / element_size);
        unpack(*type_, result, offset, std::span(rights.data(), length));
    });
}

void Reduction::apply_user(const Buffer& left, const Buffer& right, const Buffer& result) const {
    if (result.count == 0)
        return;
    if (type_->is_on_gpu())
        return apply_user_on_host(left, right, result);
    if (result.base != left.base) {
        copy(right, result);
        function_->call(left.base, result, *context_);
        return;
    }
    // The operands are not swapped even if the function commutes: it may break ties, and all ranks must agree.
    const Scratch saved(left.count, *type_);
    copy(left, saved.buffer());
    copy(right, result);
    function_->call(saved.buffer().base, result, *context_);
}

void Reduction::apply_user_on_host(const Buffer& left, const Buffer& right, const Buffer& result) const {
    const Count most = std::clamp<Count>(2 * mib / std::max(type_->size(), std::abs(type_->extent())), 1, result.count);
    const Scratch in(most, *type_);
    const Scratch in_out(most, *type_);
    for (Count done = 0; done < result.count; done += most) {
        const Count count = std::min(most, result.count - done);
        copy(left.slice(done, count), in.buffer());
        copy(right.slice(done, count), in_out.buffer());
        function_->call(in.buffer().base, in_out.buffer().slice(0, count), *context_);
        copy(in_out.buffer().slice(0, count), result.slice(done, count));
    }
}

void Reduction::accumulate(std::span<const std::byte> operand, std::byte* target, Count offset) const {
    if (operation_ == Operation::no_op || operand.empty())
        return;
    if (operation_ == Operation::replace)
        return unpack(*type_, target, offset, operand);
    const Kernel kernel = packed_kernel();
    const Count element_size = info(type_->signature().element).size;
    std::byte* const data = displace(target, type_->true_lower_bound() + offset);
    if (type_->is_contiguous(unbounded))
        return kernel(operand.data(), data, data, std::ssize(operand) / element_size);
    if (type_->is_on_gpu() && try_combine_on_gpu(operation_, *type_, operand.data(), data, data, std::ssize(operand)))
        return;
    Stage stage(*type_, std::ssize(operand));
    for_each_piece(stage, std::ssize(operand), element_size, [&](Count start, Count length) {
        pack(*type_, target, offset + start, std::span(stage.data(), length));
        kernel(&operand[start], stage.data(), stage.data(), length / element_size);
        unpack(*type_, target, offset + start, std::span(stage.data(), length));
    });
}

} // namespace tutti::datatype
