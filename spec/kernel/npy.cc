#include "spec/kernel/npy.h"

#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "spec/kernel/numpy_dtype.h"
#include "spec/kernel/python_literal.h"

namespace lwstune::internal::inline spec {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr uint32_t kLongestNpyHeader = 1 << 20;

[[noreturn]] void fail_as_damaged() { reject("its NumPy header is damaged"); }

// Of a key that is repeated, the last counts.
const PythonLiteral& header_value(const PythonLiteral& dict, std::string_view key) {
  for (size_t end = dict.items.size(); end > 0; end -= 2) {
    if (dict.items[end - 2].text == key) return dict.items[end - 1];
  }
  reject("its NumPy header is damaged: it has no '{}'", key);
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

  const std::optional<PythonLiteral> dict = parse_python_literal(text);
  if (!dict || dict->kind != PythonLiteral::Kind::kDict) fail_as_damaged();
  const PythonLiteral& order = header_value(*dict, "fortran_order");
  if (order.kind != PythonLiteral::Kind::kBool) fail_as_damaged();
  const NumpyDtype type = numpy_dtype(header_value(*dict, "descr"));
  std::vector<int64_t> shape = numpy_shape(header_value(*dict, "shape"));
  shape.insert(shape.end(), type.shape.begin(), type.shape.end());
  return NpyHeader{.bytes = file.tellg(),
                   .type = type.code,
                   .is_big_endian = type.is_big_endian,
                   .has_objects = type.has_objects,
                   .is_fortran_order = order.number != 0,
                   .shape = std::move(shape),
                   .item_bytes = type.item_bytes};
}

}  // namespace lwstune::internal::inline spec
