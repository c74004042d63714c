#pragma once

#include "base/numbers.hpp"
#include "base/pool.hpp"
#include "base/ref.hpp"
#include "mpi/predefined.hpp"

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace tutti::mpi {

/// An attribute's value. How each language reads it depends on how it was set (MPI 5.0, section 19.3.7).
class AttributeValue {
public:
    static AttributeValue from_c(const void* pointer) { return {reinterpret_cast<Count>(pointer), Origin::c}; }
    /// As Fortran's MPI_COMM_SET_ATTR sets one. MPI_WIN_SIZE is such a value.
    static AttributeValue from_address(Count address) { return {address, Origin::address}; }
    /// As Fortran's MPI_ATTR_PUT sets one. Most predefined attributes are such values.
    static AttributeValue from_integer(int integer) { return {integer, Origin::integer}; }

    /// The pointer that C set, or else a pointer into this object.
    void* for_c() const {
        if (origin_ == Origin::c)
            return reinterpret_cast<void*>(bits_);
        return const_cast<void*>(origin_ == Origin::address ? static_cast<const void*>(&bits_) : &integer_);
    }
    Count for_fortran() const { return bits_; }

private:
    enum class Origin : std::uint8_t { c, address, integer };

    AttributeValue(Count bits, Origin origin) : bits_(bits), integer_(static_cast<int>(bits)), origin_(origin) {}

    Count bits_;
    int integer_;
    Origin origin_;
};

/// A key that the program has made. It lives until it has been freed and no attribute uses it.
class Keyval final : public RefCounted {
public:
    /// The callbacks run engine::Unlocked, get the owner's index and the key's number, and return the program's error
    /// code. Either may be empty. A copy callback that leaves `copy` empty drops the attribute.
    using Copy =
        std::function<int(Index owner, int key, const AttributeValue& value, std::optional<AttributeValue>& copy)>;
    using Delete = std::function<int(Index owner, int key, const AttributeValue& value)>;

    /// Gives the key's number, which no ABI uses for a predefined key or for MPI_KEYVAL_INVALID.
    static int create(Kind kind, Copy on_copy, Delete on_delete);
    /// The copy callback that MPI_COMM_DUP_FN and its like stand for.
    static int duplicate(Index owner, int key, const AttributeValue& value, std::optional<AttributeValue>& copy);
    /// Throws unless the number names a key for objects of this kind.
    static Keyval& with_number(int number, Kind kind);

    ~Keyval() override;
    /// Takes the key back from the program.
    void free();

private:
    friend class Attributes;

    Keyval(Kind kind, Copy on_copy, Delete on_delete);
    int number() const;

    Kind kind_;
    Copy on_copy_;
    Delete on_delete_;
    Index index_;
    bool is_freed_ = false;
};

enum class WindowAttribute : std::uint8_t { base, size, disp_unit, create_flavor, model };

/// The attributes cached on one communicator, window or datatype. `owner` is that object's index, for the callbacks,
/// which may call MPI on the same object. Where one fails, these throw ProgramError and the attribute stays.
class Attributes {
public:
    /// Null if there is none. A value stays at its address until it is deleted.
    const AttributeValue* find(const Keyval& key) const;
    /// Deletes the old value first.
    void set(Keyval& key, AttributeValue value, Index owner);
    void erase(const Keyval& key, Index owner);
    bool empty() const { return entries_.empty(); }

    /// Runs the copy callbacks, as a duplication does.
    void copy_to(Attributes& copy, Index owner) const;
    /// Runs the delete callbacks, newest first, as freeing the owner does.
    void clear(Index owner);

    /// Gives a window one of its predefined attributes.
    void preset(WindowAttribute which, AttributeValue value);
    const AttributeValue* find(WindowAttribute which) const;

private:
    struct Entry final : RefCounted {
        Entry(Keyval* key, AttributeValue value, std::uint64_t serial) : key(key), value(value), serial(serial) {}

        Ref<Keyval> key;
        AttributeValue value;
        std::uint64_t serial;
        bool is_being_deleted = false;
    };

    void add(Keyval& key, AttributeValue value);
    Entry* entry_of(const Keyval& key) const;
    void erase(Entry& entry, Index owner);

    /// By serial, and so oldest first.
    std::map<std::uint64_t, Ref<Entry>> entries_;
    /// A delete callback that sets its own key makes a second entry for it.
    std::map<std::pair<const Keyval*, std::uint64_t>, Entry*> by_key_;
    std::uint64_t added_ = 0;
    std::vector<AttributeValue> presets_;
};

} // namespace tutti::mpi
