// The kernels of both CUDA and HIP. The library holds this as text, and the vendor's compiler is given it at run time.
#include "datatype/gpu/kernel_arguments.hpp"

namespace tutti::datatype {

__device__ inline long long first_index() {
    return static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline long long index_step() {
    return static_cast<long long>(gridDim.x) * blockDim.x;
}

template <typename Word>
__device__ void copy_words(const Rows& rows) {
    const long long size = sizeof(Word);
    const long long per_row = rows.width / size;
    for (long long index = first_index(); index < per_row * rows.height; index += index_step()) {
        const long long row = index / per_row;
        const long long offset = index % per_row * size;
        *reinterpret_cast<Word*>(rows.to + row * rows.to_stride + offset) =
            *reinterpret_cast<const Word*>(rows.from + row * rows.from_stride + offset);
    }
}

// The results must have the same bits as those of kernels.cpp.

template <typename T>
struct Real {
    __device__ static Real combine(Operation operation, Real left, Real right) {
        switch (operation) {
        case Operation::sum:
            return {left.value + right.value};
        case Operation::prod:
            return {left.value * right.value};
        case Operation::min:
            return left.value < right.value ? left : right;
        default:
            return left.value > right.value ? left : right;
        }
    }

    T value;
};

template <typename T>
struct Integer {
    /// Only comparisons need the sign: the rest wraps around.
    __device__ static unsigned long long bits_of(Operation operation, T left, T right) {
        const auto one = static_cast<unsigned long long>(left);
        const auto other = static_cast<unsigned long long>(right);
        switch (operation) {
        case Operation::sum:
            return one + other;
        case Operation::prod:
            return one * other;
        case Operation::min:
            return left < right ? one : other;
        case Operation::max:
            return left > right ? one : other;
        case Operation::band:
            return one & other;
        case Operation::bor:
            return one | other;
        case Operation::bxor:
            return one ^ other;
        case Operation::land:
            return one != 0 && other != 0;
        case Operation::lor:
            return one != 0 || other != 0;
        default:
            return (one != 0) != (other != 0);
        }
    }

    __device__ static Integer combine(Operation operation, Integer left, Integer right) {
        return {static_cast<T>(bits_of(operation, left.value, right.value))};
    }

    T value;
};

template <typename T>
struct ComplexNumber {
    __device__ static ComplexNumber combine(Operation operation, ComplexNumber left, ComplexNumber right) {
        if (operation == Operation::sum)
            return {left.real + right.real, left.imaginary + right.imaginary};
        return {left.real * right.real - left.imaginary * right.imaginary,
                left.real * right.imaginary + left.imaginary * right.real};
    }

    T real;
    T imaginary;
};

template <typename Value, typename Location>
struct Located {
    __device__ static Located combine(Operation operation, Located left, Located right) {
        const bool left_is_better =
            operation == Operation::minloc ? left.value < right.value : left.value > right.value;
        return left_is_better || (left.value == right.value && left.location < right.location) ? left : right;
    }

    Value value;
    Location location;
};

template <typename T>
__device__ void combine_all(const CombineArguments& given) {
    const T* left = reinterpret_cast<const T*>(given.left);
    const T* right = reinterpret_cast<const T*>(given.right);
    T* result = reinterpret_cast<T*>(given.result);
    for (long long index = first_index(); index < given.count; index += index_step())
        result[index] = T::combine(given.operation, left[index], right[index]);
}

/// The grid's second dimension goes through the table, and its first through an entry's words.
extern "C" __global__ void tutti_copy(CopyArguments given) {
    for (long long entry = blockIdx.y; entry < given.count; entry += gridDim.y) {
        const Rows rows = reinterpret_cast<const Rows*>(given.table)[entry];
        const DeviceAddress offsets = rows.to | rows.to_stride | rows.from | rows.from_stride | rows.width;
        if (offsets % 8 == 0)
            copy_words<unsigned long long>(rows);
        else if (offsets % 4 == 0)
            copy_words<unsigned>(rows);
        else
            copy_words<unsigned char>(rows);
    }
}

extern "C" __global__ void tutti_combine(CombineArguments given) {
    switch (given.element) {
    case DeviceElement::int8:
        return combine_all<Integer<signed char>>(given);
    case DeviceElement::int16:
        return combine_all<Integer<short>>(given);
    case DeviceElement::int32:
        return combine_all<Integer<int>>(given);
    case DeviceElement::int64:
        return combine_all<Integer<long long>>(given);
    case DeviceElement::uint8:
        return combine_all<Integer<unsigned char>>(given);
    case DeviceElement::uint16:
        return combine_all<Integer<unsigned short>>(given);
    case DeviceElement::uint32:
        return combine_all<Integer<unsigned>>(given);
    case DeviceElement::uint64:
        return combine_all<Integer<unsigned long long>>(given);
    case DeviceElement::float32:
        return combine_all<Real<float>>(given);
    case DeviceElement::float64:
        return combine_all<Real<double>>(given);
    case DeviceElement::complex_float32:
        return combine_all<ComplexNumber<float>>(given);
    case DeviceElement::complex_float64:
        return combine_all<ComplexNumber<double>>(given);
    case DeviceElement::float_int:
        return combine_all<Located<float, int>>(given);
    case DeviceElement::int_int:
        return combine_all<Located<int, int>>(given);
    case DeviceElement::float_float:
        return combine_all<Located<float, float>>(given);
    case DeviceElement::double_double:
        return combine_all<Located<double, double>>(given);
    }
}

} // namespace tutti::datatype
