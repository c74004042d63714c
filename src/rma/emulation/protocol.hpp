#pragma once

#include "rma/access.hpp"
#include "rma/locks.hpp"

// One-sided operations as messages, in the region's own context: for all that a transport cannot do by itself.
//
//   hello --------------------->   once, before an origin's first request
//   order --------------------->   with a short operand in it
//   attachment ---------------->   the target's type, unless it is a row of predefined elements
//   attachment ---------------->   a long operand
//   <-------------------- reply    what was fetched, or nothing; its digest is a Verdict
//
// A target carries out each origin's requests one after another, and answers each. So updates keep their order, replies
// need no names, and the last reply is all that a flush waits for.
namespace tutti::rma {

namespace tag {
enum : int { hello, request, attachment, reply, first_unused };
}

enum class Verb : std::uint8_t { put, get, update, fetch_and_update, compare_and_swap, lock_shared, lock, unlock };
enum class Verdict : std::uint16_t { done, refused };

struct Request {
    Count offset = 0;
    /// How much of the target's packed form is read or written.
    Count bytes = 0;
    /// The length of the serialised type; 0 for a row of `element`.
    std::uint32_t type_bytes = 0;
    Verb verb = Verb::put;
    Operation operation = Operation::no_op;
    datatype::Element element = datatype::Element::byte;
    /// For a lock.
    Nesting nesting = Nesting::outermost;

    /// A comparison's operand is the new value and then the expected one.
    Count operand_bytes() const {
        if (operation == Operation::no_op)
            return 0;
        return verb == Verb::compare_and_swap ? 2 * bytes : bytes;
    }
};

/// A request as it is sent, cut off after the operand. With one of up to 24 bytes it fits a cache line.
struct RequestMessage {
    static constexpr Count capacity = 1000;

    bool holds_operand() const { return request.operand_bytes() <= capacity; }
    Count length() const { return Count{sizeof request} + (holds_operand() ? request.operand_bytes() : 0); }

    Request request;
    std::array<std::byte, capacity> operand;
};
static_assert(sizeof(Request) == 24);

} // namespace tutti::rma
