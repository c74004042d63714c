#include "datatype/buffer.hpp"
#include "datatype/external32.hpp"
#include "datatype/serial.hpp"
#include "support.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace tutti::datatype {
namespace {

std::pair<Count, Count> bounds_of(const DatatypeRef& type) {
    return {type->lower_bound(), type->extent()};
}

constexpr std::pair<Count, Count> from(Count lower_bound, Count extent) {
    return {lower_bound, extent};
}

TEST(Bounds, AStructIsPaddedUnlessAMarkerEndsIt) {
    EXPECT_EQ(bounds_of(structure({{0, 1, &double_type}, {8, 1, &char_type}})), from(0, 16));
    EXPECT_EQ(bounds_of(structure({{0, 1, &double_type}, {8, 1, &char_type}, {9, 1, upper_marker()}})), from(0, 9));
    EXPECT_EQ(bounds_of(structure({{0, 1, &char_type}, {800, 0, &double_type}})), from(0, 1));
}

TEST(Bounds, MarkersStickThroughLaterConstructors) {
    const DatatypeRef marked = structure({{-3, 1, lower_marker()}, {0, 1, &int_type}, {6, 1, upper_marker()}});
    EXPECT_EQ(bounds_of(contiguous(2, *marked)), from(-3, 18));
    EXPECT_EQ(bounds_of(structure({{0, 1, marked}, {100, 1, &double_type}})), from(-3, 9));
    EXPECT_EQ(bounds_of(resized(*marked, 1, 2)), from(1, 2));
    EXPECT_EQ(bounds_of(contiguous(4, *resized(int_type, 0, -12))), from(-36, 24));
}

TEST(Bounds, OverflowIsAnError) {
    const Count huge = Count{1} << 62;
    EXPECT_EQ(failure_of([&] { contiguous(huge, int_type); }), ErrorClass::count);
    EXPECT_EQ(failure_of([&] { strided(3, 1, huge, int_type); }), ErrorClass::count);
    EXPECT_EQ(failure_of([&] { strided(huge, 1, 0, int_type); }), ErrorClass::count);
    EXPECT_EQ(failure_of([&] { resized(int_type, huge, huge); }), ErrorClass::count);
    EXPECT_EQ(failure_of([&] { structure({{-huge, 1, &int_type}, {huge, 1, &int_type}}); }), ErrorClass::count);
}

TEST(Layout, DoesNotGrowWithTheCounts) {
    const Count many = 1'000'000;
    const DatatypeRef plane = strided(many, 1, 100 * many, *strided(many, 1, 16, int_type));
    EXPECT_LT(serialise(*plane).size(), 200U);
    EXPECT_EQ(runs_of(*plane, plane->size() - 6, 6), (Runs{{plane->extent() - 18, 2}, {plane->extent() - 4, 4}}));
}

TEST(Layout, SharedPartsAreSerialisedOnce) {
    DatatypeRef type = &char_type;
    for (int level = 0; level < 40; ++level)
        type = structure({{0, 1, type}, {type->extent() + 1, 1, &char_type}, {type->extent() + 5, 1, type}});
    EXPECT_LT(serialise(*type).size(), 8000U);
    EXPECT_EQ(displacement_of(*deserialise(serialise(*type)), type->size() - 1), type->extent() - 1);
}

TEST(Layout, ADamagedDescriptionIsRefused) {
    const std::vector<std::byte> bytes = serialise(*strided(20, 1, 64, *strided(20, 1, 8, int_type)));
    for (std::size_t length = 9; length < bytes.size(); ++length)
        EXPECT_EQ(failure_of([&] { deserialise(std::span(bytes).first(length)); }), ErrorClass::intern);
}

TEST(Layout, DeepNestingNeedsNoDeepStack) {
    const Count depth = 100'000;
    DatatypeRef type = &char_type;
    for (Count level = 1; level <= depth; ++level)
        type = structure({{0, 1, type}, {2 * level, 1, &type_of(level % 2 ? Element::uint8 : Element::int8)}});
    std::vector<std::byte> memory(type->extent());
    std::vector<std::byte> external(type->size());
    memory.back() = std::byte{7};
    pack_external({memory.data(), 1, type.get()}, external);
    EXPECT_EQ(external.back(), std::byte{7});
    EXPECT_EQ(type->signature().basics_in(1), 1);
    EXPECT_EQ(runs_of(*deserialise(serialise(*type))).size(), depth + 1);
}

TEST(Pack, MovesBlocksOfEveryLength) {
    const Count blocks = 75;
    std::vector<std::uint8_t> memory(blocks * 140);
    std::iota(memory.begin(), memory.end(), 0);
    for (Count length = 1; length < 140; ++length) {
        const DatatypeRef type = strided(blocks, length, 140, byte_type());
        std::vector<std::uint8_t> copied(memory.size());
        std::vector<std::uint8_t> expected(memory.size());
        for (Count block = 0; block < blocks; ++block)
            std::copy_n(&memory[block * 140], length, &expected[block * 140]);
        copy({displace(memory.data(), 0), 1, type.get()}, {displace(copied.data(), 0), 1, type.get()});
        ASSERT_TRUE(copied == expected) << length;
    }
}

TEST(Pack, ACopyIntoLessRoomIsTruncation) {
    char data[2] = {};
    EXPECT_EQ(failure_of([&] { copy(raw_bytes(data, 2), raw_bytes(data, 1)); }), ErrorClass::truncate);
}

TEST(Subarray, SelectsItsCellsInEitherOrder) {
    const SubarrayAxis axes[] = {{3, 2, 1}, {4, 2, 1}};
    EXPECT_EQ(runs_of(*subarray(axes, Order::c, char_type)), (Runs{{5, 2}, {9, 2}}));
    EXPECT_EQ(runs_of(*subarray(axes, Order::fortran, char_type)), (Runs{{4, 2}, {7, 2}}));
    EXPECT_EQ(bounds_of(subarray(axes, Order::c, int_type)), from(0, 48));
    const SubarrayAxis nothing[] = {{3, 0, 3}};
    EXPECT_EQ(bounds_of(subarray(nothing, Order::c, int_type)), from(0, 12));
    const SubarrayAxis beyond[] = {{3, 2, 2}};
    EXPECT_EQ(failure_of([&] { subarray(beyond, Order::c, int_type); }), ErrorClass::arg);
}

TEST(Darray, GivesEachCellToItsOwner) {
    const DarrayAxis axes[] = {
        {5, Distribution::block, {}, 4}, {2, Distribution::none, {}, 1}, {11, Distribution::cyclic, 2, 3}};
    for (const Order order : {Order::c, Order::fortran}) {
        std::vector<Count> owners(110, -1);
        for (Count rank = 0; rank < 12; ++rank) {
            const DatatypeRef part = darray(12, rank, axes, order, char_type);
            EXPECT_EQ(bounds_of(part), from(0, 110));
            for (const auto& run : runs_of(*part))
                std::fill_n(&owners[run.first], run.second, rank);
        }
        for (Count cell = 0; cell < 110; ++cell) {
            const Count row = order == Order::c ? cell / 22 : cell % 5;
            const Count column = order == Order::c ? cell % 11 : cell / 10;
            ASSERT_EQ(owners[cell], row / 2 * 3 + column / 2 % 3) << cell;
        }
    }
    EXPECT_EQ(failure_of([&] { darray(11, 0, axes, Order::c, char_type); }), ErrorClass::arg);
    const DarrayAxis uncovered[] = {{5, Distribution::block, 2, 2}};
    EXPECT_EQ(failure_of([&] { darray(2, 0, uncovered, Order::c, char_type); }), ErrorClass::arg);
}

template <typename T>
void expect_external(Element element, T value, const std::vector<std::uint8_t>& expected) {
    std::vector<std::uint8_t> external(external_size(type_of(element)));
    pack_external({displace(&value, 0), 1, &type_of(element)}, std::as_writable_bytes(std::span(external)));
    EXPECT_TRUE(external == expected);
    T back{};
    unpack_external(std::as_bytes(std::span(external)), {displace(&back, 0), 1, &type_of(element)});
    EXPECT_TRUE(back == value);
}

TEST(External32, HasTheStandardsSizes) {
    expect_external(Element::c_long, -2L, {0xff, 0xff, 0xff, 0xfe});
    expect_external(Element::c_unsigned_long, 0xfffffffeUL, {0xff, 0xff, 0xff, 0xfe});
    expect_external(Element::wide_character, wchar_t{0xf123}, {0xf1, 0x23});
    expect_external(Element::long_double, -1.5L, {0xbf, 0xff, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
    expect_external(Element::long_int, std::pair<long, int>{-1, 2}, {0xff, 0xff, 0xff, 0xff, 0, 0, 0, 2});
}

TEST(External32, StopsWhereTheInputEnds) {
    const std::uint8_t external[] = {0, 0, 0, 5, 0, 0};
    long values[2] = {-1, -1};
    const Buffer buffer{displace(values, 0), 2, &type_of(Element::c_long)};
    EXPECT_EQ(unpack_external(std::as_bytes(std::span(external)), buffer), Count{sizeof(long)});
    EXPECT_TRUE(values[0] == 5 && values[1] == -1);
}

} // namespace
} // namespace tutti::datatype
