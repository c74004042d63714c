#include "mpi/attributes.hpp"

#include "base/immortal.hpp"
#include "engine/progress/call.hpp"
#include "mpi/errors/errhandler.hpp"

#include <algorithm>

namespace tutti::mpi {
namespace {

/// Added to a key's index. The ABIs' own keys lie below this or far above it.
constexpr int first_key = 1024;

constinit Immortal<Pool<Keyval>> keyvals;

template <typename Callback, typename... Args>
int call_program(const Callback& callback, Args&&... arguments) {
    if (!callback)
        return 0;
    const engine::Unlocked outside;
    return callback(std::forward<Args>(arguments)...);
}

void require_success(int code, const char* callback, int key) {
    if (code != 0)
        throw ProgramError(code, fmt::format("the {} callback of attribute key {} returned {}", callback, key, code));
}

} // namespace

Keyval::Keyval(Kind kind, Copy on_copy, Delete on_delete)
    : kind_(kind), on_copy_(std::move(on_copy)), on_delete_(std::move(on_delete)), index_(keyvals->insert(this)) {}

Keyval::~Keyval() {
    keyvals->erase(index_);
}

int Keyval::create(Kind kind, Copy on_copy, Delete on_delete) {
    const auto* key = new Keyval(kind, std::move(on_copy), std::move(on_delete));
    key->retain();
    return key->number();
}

int Keyval::duplicate(Index /*owner*/, int /*key*/, const AttributeValue& value, std::optional<AttributeValue>& copy) {
    copy = value;
    return 0;
}

Keyval& Keyval::with_number(int number, Kind kind) {
    Keyval* key = number >= first_key ? keyvals->find(number - first_key) : nullptr;
    if (!key)
        fail(ErrorClass::keyval, "keyval is {}, which is no key that the program has made", number);
    if (key->kind_ != kind)
        fail(ErrorClass::keyval, "keyval is {}, which was made for another kind of object", number);
    return *key;
}

int Keyval::number() const {
    return first_key + static_cast<int>(index_);
}

void Keyval::free() {
    // Libraries free a key in its delete callback, and so once for each attribute.
    if (!std::exchange(is_freed_, true))
        release();
}

void Attributes::add(Keyval& key, AttributeValue value) {
    const auto entry = make_ref<Entry>(&key, value, ++added_);
    entries_.emplace(added_, entry);
    by_key_.emplace(std::pair(&key, added_), entry.get());
}

Attributes::Entry* Attributes::entry_of(const Keyval& key) const {
    const auto after = by_key_.upper_bound({&key, UINT64_MAX});
    return after != by_key_.begin() && std::prev(after)->first.first == &key ? std::prev(after)->second : nullptr;
}

const AttributeValue* Attributes::find(const Keyval& key) const {
    const Entry* entry = entry_of(key);
    return entry ? &entry->value : nullptr;
}

void Attributes::set(Keyval& key, AttributeValue value, Index owner) {
    const Ref<Keyval> alive(&key);
    erase(key, owner);
    add(key, value);
}

void Attributes::erase(const Keyval& key, Index owner) {
    if (Entry* entry = entry_of(key))
        erase(*entry, owner);
}

// The callback still sees its attribute. If it deletes that itself, it is not called a second time.
void Attributes::erase(Entry& entry, Index owner) {
    const Ref<Entry> alive(&entry);
    if (!std::exchange(entry.is_being_deleted, true)) {
        const int code = call_program(entry.key->on_delete_, owner, entry.key->number(), entry.value);
        entry.is_being_deleted = false;
        require_success(code, "delete", entry.key->number());
    }
    by_key_.erase({entry.key.get(), entry.serial});
    entries_.erase(entry.serial);
}

void Attributes::copy_to(Attributes& copy, Index owner) const {
    // A callback may set or delete the owner's attributes.
    const auto snapshot = entries_;
    for (const auto& [serial, entry] : snapshot) {
        Keyval& key = *entry->key;
        if (!key.on_copy_ || entry_of(key) != entry.get())
            continue;
        std::optional<AttributeValue> value;
        require_success(call_program(key.on_copy_, owner, key.number(), entry->value, value), "copy", key.number());
        if (value)
            copy.add(key, *value);
    }
}

void Attributes::clear(Index owner) {
    while (!entries_.empty())
        erase(*entries_.rbegin()->second, owner);
}

void Attributes::preset(WindowAttribute which, AttributeValue value) {
    presets_.resize(static_cast<std::size_t>(WindowAttribute::model) + 1, AttributeValue::from_c(nullptr));
    presets_[static_cast<std::size_t>(which)] = value;
}

const AttributeValue* Attributes::find(WindowAttribute which) const {
    return presets_.empty() ? nullptr : &presets_[static_cast<std::size_t>(which)];
}

} // namespace tutti::mpi
