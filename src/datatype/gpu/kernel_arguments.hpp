// What the host tells the kernels of device_code.cu. Their compiler has no standard library.
#pragma once

#include "datatype/operation.hpp"

namespace tutti::datatype {

using DeviceAddress = unsigned long long;

/// `height` runs of `width` bytes. A stride may be negative.
struct Rows {
    DeviceAddress to;
    long long to_stride;
    DeviceAddress from;
    long long from_stride;
    long long width;
    long long height;
};

struct CopyArguments {
    /// Of `count` Rows.
    DeviceAddress table;
    long long count;
};

/// The elements that a kernel combines.
enum class DeviceElement : unsigned char {
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float32,
    float64,
    complex_float32,
    complex_float64,
    float_int,
    int_int,
    float_float,
    double_double,
};

struct CombineArguments {
    DeviceAddress left;
    DeviceAddress right;
    DeviceAddress result;
    long long count;
    DeviceElement element;
    Operation operation;
};

} // namespace tutti::datatype
