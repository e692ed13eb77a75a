#include "base/read_text.h"

#include <gmock/gmock.h>
#include <unistd.h>
#include <zlib.h>

#include <array>

#include "base/files.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using namespace std::string_literals;
using ::testing::EndsWith;
using ::testing::HasSubstr;

std::string packed(const std::string& text) {
  const std::string path = scratch("packed.gz");
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  return contents_of(path);
}

std::string refusal_of(const std::string& bytes, int64_t limit = 100) {
  return error_of([&] { read_text(written("f", bytes), limit); });
}

TEST(ReadText, AFileOrAPipeGivesTheSameHoweverItWasSaved) {
  const std::string marked = "\xEF\xBB\xBFx,y\n";
  for (const std::string& bytes :
       {"x,y\n"s, marked, packed(marked), packed("x,") + packed("y\n")}) {
    bool was_packed = false;
    EXPECT_EQ(read_text(written("f", bytes), 100, &was_packed), "x,y\n");
    EXPECT_EQ(was_packed, bytes.size() > marked.size());

    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const Descriptor out(ends[0]);
    write_all(Descriptor(ends[1]).get(), bytes);
    EXPECT_EQ(read_text(fmt::format("/dev/fd/{}", out.get()), 100), "x,y\n");
  }
  EXPECT_EQ(read_text(written("f", ""), 100), "");
}

TEST(ReadText, OnlyJsonMayEndInZeros) {
  EXPECT_EQ(read_text(written("f", "{\"a\": 1\0\0"s), 100), "{\"a\": 1");
  for (const std::string& bytes : {"x,1\0\0"s, "\xFF\xFEx\0y\0"s, "{\0}\0"s})
    EXPECT_THAT(refusal_of(bytes), HasSubstr("f: not text in UTF-8"));
}

TEST(ReadText, TheLimitIsForTheUnpackedText) {
  const std::string text(100, 'x');
  EXPECT_EQ(refusal_of(packed(text)), "no error");
  for (const std::string& bytes : {text, packed(text)})
    EXPECT_THAT(refusal_of(bytes, 99),
                EndsWith("f: the file is larger than the limit of 99 bytes"));
}

TEST(ReadText, SaysWhyAFileCannotBeRead) {
  std::string bytes = packed("text");
  EXPECT_THAT(refusal_of(bytes.substr(0, bytes.size() - 1)), EndsWith("gzip: it is cut short"));
  bytes[bytes.size() - 8] ^= 1;
  EXPECT_THAT(refusal_of(bytes),
              EndsWith("f: it cannot be unpacked as gzip: incorrect data check"));
  EXPECT_THAT(error_of([] { read_text(scratch("none"), 1); }), HasSubstr("cannot read: No such"));
  EXPECT_THAT(error_of([] { read_text(scratch("."), 1 << 20); }), HasSubstr("Is a directory"));
}

}  // namespace
}  // namespace lwstune::testing
