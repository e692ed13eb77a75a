#include "workloads/user/description/npy.h"

#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace lwstune::internal {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr uint32_t kLongestNpyHeader = 1 << 20;

[[noreturn]] void fail_as_damaged() { reject("its NumPy header is damaged"); }

// The header is a Python dictionary. This gives what follows one key's colon.
std::string_view after_key(std::string_view header, std::string_view key) {
  const size_t at = header.rfind(fmt::format("'{}':", key));
  if (at == std::string_view::npos) fail_as_damaged();
  return trimmed(header.substr(at + key.size() + 3));
}

void read_type(std::string_view descr, NpyHeader& header) {
  if (descr.starts_with('[')) {
    header.has_objects = descr.find("'|O'") != std::string_view::npos;
    header.is_big_endian = descr.find(", '>") != std::string_view::npos;
    return;
  }
  const size_t end = descr.find('\'', 1);
  if (!descr.starts_with('\'') || end == std::string_view::npos || end < 3) fail_as_damaged();
  header.type = descr.substr(2, end - 2);
  header.has_objects = header.type[0] == 'O';
  header.is_big_endian = descr[1] == '>';
}

std::vector<int64_t> read_shape(std::string_view tuple) {
  const size_t end = tuple.find(')');
  if (!tuple.starts_with('(') || end == std::string_view::npos) fail_as_damaged();
  std::vector<int64_t> shape;
  // Python 2 wrote "3L".
  for (const std::string_view extent : split(tuple.substr(1, end - 1), ",L")) {
    if (!trimmed(extent).empty() && shape.emplace_back(parse_integer(extent)) < 0)
      fail_as_damaged();
  }
  return shape;
}

}  // namespace

std::optional<NpyHeader> read_npy_header(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail_io(path, "read");
  std::string start(kNpyMagic.size() + 2, '\0');
  file.read(start.data(), std::ssize(start));
  if (start.starts_with("PK\3\4") && lowercase(path).ends_with(".npz"))
    reject("it is an archive of arrays; write the one array with numpy.save()");
  if (!start.starts_with(kNpyMagic)) return std::nullopt;
  const int version = static_cast<unsigned char>(start[kNpyMagic.size()]);
  if (!file) fail_as_damaged();
  if (version < 1 || version > 3)
    reject("it has version {} of NumPy's format, not 1 to 3", version);
  uint32_t length = 0;
  file.read(reinterpret_cast<char*>(&length), version == 1 ? 2 : 4);
  if (length > kLongestNpyHeader) fail_as_damaged();
  std::string text(length, '\0');
  if (!file.read(text.data(), length)) fail_as_damaged();

  NpyHeader header{.bytes = file.tellg()};
  read_type(after_key(text, "descr"), header);
  header.is_fortran_order = after_key(text, "fortran_order").starts_with("True");
  header.shape = read_shape(after_key(text, "shape"));
  return header;
}

}  // namespace lwstune::internal
