#include "spec/kernel/npy.h"

#include <gmock/gmock.h>

#include "tests/support/mutate.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

NpyHeader read(const std::string& header) {
  const std::string length{static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return read_npy_header(written("x.npy", std::string("\x93NUMPY\1\0", 8) + length + header))
      .value();
}

NpyHeader of_type(const std::string& descr) {
  return read("{'descr': " + descr + ", 'fortran_order': False, 'shape': (2,)}");
}

TEST(Npy, TheHeaderIsAnyPythonLiteral) {
  for (const char* text :
       {R"({"descr": "<f4", "fortran_order": True, "shape": (16, 2)})",
        "{ 'shape' : ( 16 , 2 , ) ,\n\t'descr' : '<f4' , 'fortran_order' : True , }  \n",
        "{u'descr': u'<f4', u'fortran_order': (True), u'shape': (16L, 2L)}",
        R"(({'''descr''': '<' r"f4", 'fortran\x5forder': True, 'sh\141pe': (0x1_0, +0b10)}))",
        "{'descr':'>i2', 'descr':'<f4', # 'shape': (1,),\n'fortran_order':True, 'shape':(16,2)}"}) {
    const NpyHeader header = read(text);
    EXPECT_EQ(header.type, "f4") << text;
    EXPECT_TRUE(header.is_fortran_order && !header.is_big_endian) << text;
    EXPECT_THAT(header.shape, ElementsAre(16, 2)) << text;
  }
}

TEST(Npy, ATypeHasManyNames) {
  for (const auto& [code, names] : std::vector<std::pair<std::string, std::vector<std::string>>>{
           {"f4", {"f4", "=f4", "|f4", "f", "<f", "float32", "single"}},
           {"f8", {"d", "float", "double"}},
           {"f2", {"e", "half"}},
           {"b1", {"?", "bool"}},
           {"i1", {"b", ">i1", "int8"}},
           {"u1", {"B", ">u1", "ubyte"}},
           {"u4", {"I", "uintc"}},
           {"i8", {"l", "<q", "int"}},
           {"c8", {"F", "complex64"}}}) {
    for (const std::string& name : names) {
      const NpyHeader header = of_type("'" + name + "'");
      EXPECT_EQ(header.type, code) << name;
      EXPECT_EQ(header.item_bytes, code[1] - '0') << name;
      EXPECT_FALSE(header.is_big_endian) << name;
    }
  }
  EXPECT_TRUE(of_type("'>f'").is_big_endian);
  EXPECT_TRUE(of_type("'object'").has_objects);
  EXPECT_THAT(of_type("('<f4', (3,))").shape, ElementsAre(2, 3));
}

// The sizes are NumPy's.
TEST(Npy, ARecordHasItsSize) {
  for (const auto& [descr, bytes] : std::vector<std::pair<std::string, int64_t>>{
           {"[('a', '|u1'), ('', '|V3'), ('b', '<f4', (2, 3))]", 28},
           {"[(('title', 'p'), [('x', 'f2'), ('y', '<U3')], 2), ('t', '<M8[ns]')]", 36},
           {R"([("it's '|O', '>", 'S5'), ['n', ('i2', 4)]])", 13},
           {"'u1, (2,3)f4, 2i2'", 29}}) {
    const NpyHeader header = of_type(descr);
    EXPECT_EQ(header.item_bytes, bytes) << descr;
    EXPECT_TRUE(header.type.empty() && !header.has_objects && !header.is_big_endian) << descr;
  }
  EXPECT_TRUE(of_type(R"([("a",[("b",">f4")])])").is_big_endian);
  EXPECT_TRUE(of_type(R"([("a","O")])").has_objects);
}

TEST(Npy, ABadHeaderIsRefused) {
  EXPECT_THAT(error_of([] { of_type("'float33'"); }), HasSubstr("'float33', which is not"));
  EXPECT_THAT(error_of([] { read("{'descr': 'f4', 'fortran_order': False}"); }),
              HasSubstr("no 'shape'"));
  for (const std::string& descr :
       std::vector<std::string>{"4", "'f4", "[('a',)]", "('f4', -1)", std::string(9000, '[')})
    EXPECT_THAT(error_of([&] { of_type(descr); }), HasSubstr("damaged")) << descr;
}

// Any exception but the project's own Error fails this, and so does any sanitizer.
TEST(Property, ADamagedNpyHeaderIsRefusedOrHasASize) {
  const std::string text =
      R"({'descr': [('a\x41', 'u1, (2,3)f4'), (u"b", ('<U3', 2), (0x2,))], 'fortran_order': False, 'shape': (3L,)})";
  Random random(1);
  for (int i = 0; i < effort(2000); ++i)
    error_of([&] { EXPECT_GE(read(mutated(text, random)).item_bytes, 0); });
}

}  // namespace
}  // namespace lwstune::testing
