#pragma once

#include "mpi/io/independent.hpp"
#include "mpi/type/type.hpp"

#include <functional>

namespace tutti::mpi::io {

/// Memory that the program names in a call. It keeps its type alive.
struct Data {
    Buffer memory;
    Ref<Type> type;
};

/// How values are stored in a file. A representation lasts as long as the process.
class Representation {
public:
    /// The program's functions, behind an ABI's thunks, which throw if they fail. An empty conversion is a plain copy.
    struct Callbacks {
        /// Converts `count` basic elements, from number `position` of the program's buffer on.
        using Convert =
            std::function<void(std::byte* buffer, Type& type, Count count, std::byte* stored, Count position)>;

        Convert read;
        Convert write;
        std::function<Count(Type& predefined)> extent;
        /// The most basic elements that a conversion takes at once.
        Count largest_count = 0;
    };

    /// Throws ErrorClass::unsupported_datarep if there is none.
    static const Representation& named(std::string_view name);
    /// Throws ErrorClass::dup_datarep if the name is taken.
    static void add(std::string_view name, Callbacks callbacks);

    const std::string& name() const { return name_; }
    bool is_native() const { return kind_ == Kind::native; }

    /// Where a type's data lies in a file: strides in elements follow the stored sizes, and those in bytes stay.
    DatatypeRef stored_layout(Type& type) const;
    /// The bytes that the data takes in a file.
    Count stored_bytes(const Data& data) const;

    /// Converts as much of the data as `stored` has room for, or holds. Gives its native size. Not for native data.
    Count convert(Direction direction, const Data& data, std::span<std::byte> stored) const;

private:
    enum class Kind { native, external32, registered };

    Representation(std::string_view name, Kind kind, Callbacks callbacks);
    static std::vector<const Representation*>& all();
    Count stored_size(Type& predefined) const;
    Count convert_on_host(const Callbacks::Convert& callback, bool writes, Data data,
                          std::span<std::byte> stored) const;
    Count convert_by(const Callbacks::Convert& callback, const Data& data, std::span<std::byte> stored) const;

    std::string name_;
    Kind kind_;
    Callbacks callbacks_;
};

} // namespace tutti::mpi::io
