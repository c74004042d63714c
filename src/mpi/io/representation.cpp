#include "mpi/io/representation.hpp"

#include "datatype/external32.hpp"

#include <algorithm>
#include <map>

namespace tutti::mpi::io {

Representation::Representation(std::string_view name, Kind kind, Callbacks callbacks)
    : name_(name), kind_(kind), callbacks_(std::move(callbacks)) {}

std::vector<const Representation*>& Representation::all() {
    static constinit Immortal<std::vector<const Representation*>> known;
    if (known->empty())
        *known = {new Representation("native", Kind::native, {}), new Representation("internal", Kind::native, {}),
                  new Representation("external32", Kind::external32, {})};
    return *known;
}

const Representation& Representation::named(std::string_view name) {
    for (const Representation* each : all())
        if (each->name_ == name)
            return *each;
    fail(ErrorClass::unsupported_datarep, "datarep is \"{}\", which is not native, internal, external32 or registered",
         name);
}

void Representation::add(std::string_view name, Callbacks callbacks) {
    if (std::any_of(all().begin(), all().end(), [&](const Representation* each) { return each->name_ == name; }))
        fail(ErrorClass::dup_datarep, "there already is a data representation named \"{}\"", name);
    all().push_back(new Representation(name, Kind::registered, std::move(callbacks)));
}

Count Representation::stored_size(Type& predefined) const {
    if (kind_ == Kind::external32)
        return datatype::external_size(predefined.layout());
    const Count extent = callbacks_.extent(predefined);
    if (extent <= 0)
        fail(ErrorClass::conversion, "the extent function of \"{}\" gave {} for {}", name_, extent, predefined.name());
    return extent;
}

DatatypeRef Representation::stored_layout(Type& type) const {
    if (is_native())
        return &type.layout();
    // Types may nest too deeply for recursion, and may share their parts.
    std::map<const Type*, DatatypeRef> built;
    for (std::vector<Type*> pending{&type}; !pending.empty();) {
        Type& next = *pending.back();
        if (built.contains(&next)) {
            pending.pop_back();
        } else if (!next.is_derived()) {
            const bool is_marker = next.layout().size() == 0;
            built[&next] = is_marker ? &next.layout() : datatype::contiguous(stored_size(next), datatype::byte_type());
        } else {
            std::vector<const Datatype*> parts;
            for (const Ref<Type>& part : next.recipe()->types) {
                if (const auto found = built.find(part.get()); found != built.end())
                    parts.push_back(found->second.get());
                else
                    pending.push_back(part.get());
            }
            if (parts.size() == next.recipe()->types.size())
                built[&next] = next.recipe()->build(parts);
        }
    }
    return built[&type];
}

Count Representation::stored_bytes(const Data& data) const {
    if (is_native() || data.memory.bytes() == 0)
        return data.memory.bytes();
    const Count each =
        kind_ == Kind::external32 ? datatype::external_size(*data.memory.type) : stored_layout(*data.type)->size();
    return checked_multiply(data.memory.count, each);
}

Count Representation::convert(Direction direction, const Data& data, std::span<std::byte> stored) const {
    const Buffer& memory = data.memory;
    const bool writes = direction == Direction::write;
    if (stored.empty())
        return 0;
    if (kind_ == Kind::external32)
        return writes ? datatype::pack_external(memory, stored) : datatype::unpack_external(stored, memory);
    if (const Callbacks::Convert& callback = writes ? callbacks_.write : callbacks_.read)
        return memory.type->is_on_gpu() ? convert_on_host(callback, writes, data, stored)
                                        : convert_by(callback, data, stored);

    if (stored_bytes(data) != memory.bytes())
        fail(ErrorClass::conversion, "\"{}\" has no conversion function, but its sizes are not the native ones", name_);
    if (writes)
        datatype::pack(*memory.type, memory.base, 0, stored);
    else
        datatype::unpack(*memory.type, memory.base, 0, stored);
    return std::ssize(stored);
}

/// The program's function sees host memory.
Count Representation::convert_on_host(const Callbacks::Convert& callback, bool writes, Data data,
                                      std::span<std::byte> stored) const {
    const datatype::Scratch on_host(data.memory.count, *data.memory.type);
    const Buffer memory = std::exchange(data.memory, on_host.buffer());
    datatype::copy(memory, data.memory);
    const Count bytes = convert_by(callback, data, stored);
    if (!writes)
        datatype::copy(data.memory, memory);
    return bytes;
}

/// Converts whole units: basic elements if the type has one kind of them, and otherwise whole elements of the type.
Count Representation::convert_by(const Callbacks::Convert& callback, const Data& data,
                                 std::span<std::byte> stored) const {
    const datatype::Signature& signature = data.memory.type->signature();
    const Count units_in_type = signature.mixture ? 1 : signature.copies;
    const Count unit_basics = signature.total().basics / units_in_type;
    const Count unit_stored = stored_layout(*data.type)->size() / units_in_type;
    const Count most_units = callbacks_.largest_count / unit_basics;
    if (most_units == 0)
        fail(ErrorClass::value_too_large, "the datatype needs a representation from MPI_Register_datarep_c");

    const Count units = std::ssize(stored) / unit_stored;
    for (Count done = 0; done < units;) {
        const Count count = std::min(units - done, most_units);
        callback(data.memory.base, *data.type, count * unit_basics, &stored[done * unit_stored], done * unit_basics);
        done += count;
    }
    return units * (data.memory.type->size() / units_in_type);
}

} // namespace tutti::mpi::io
