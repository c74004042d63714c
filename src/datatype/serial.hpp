#pragma once

#include "datatype/datatype.hpp"

#include <cstddef>
#include <span>
#include <vector>

// A type as bytes, for another process of the job. It keeps its layout, its bounds and its element(); a type of
// several elements arrives as one of bytes.
namespace tutti::datatype {

/// The result is as large as the compiled type, and 8 bytes for a predefined one.
std::vector<std::byte> serialise(const Datatype& type);
/// Throws ErrorClass::intern if the bytes are not a type.
Ref<const Datatype> deserialise(std::span<const std::byte> bytes);

} // namespace tutti::datatype
