#include "spec/kernel/numpy_dtype.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <span>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"

namespace lwstune::internal::inline spec {
namespace {

using LiteralKind = PythonLiteral::Kind;

[[noreturn]] void reject_descr() { reject("its NumPy header is damaged: 'descr' is not a type"); }

// The kind and size that a name or a letter stands for, as on 64-bit Linux.
std::string_view sized_code(std::string_view name) {
  static const auto kCodes = [] {
    std::map<std::string_view, std::string_view> codes;
    for (const auto& [code, names] : std::map<std::string_view, std::string_view>{
             {"b1", "? bool bool_ bool8"},
             {"i1", "b int8 byte"},
             {"u1", "B uint8 ubyte"},
             {"i2", "h int16 short"},
             {"u2", "H uint16 ushort"},
             {"i4", "i int32 intc"},
             {"u4", "I uint32 uintc"},
             {"i8", "l q p n int64 int int_ intp int0 long longlong"},
             {"u8", "L Q P N uint64 uint uintp uint0 ulong ulonglong"},
             {"f2", "e float16 half"},
             {"f4", "f float32 single"},
             {"f8", "d float64 float float_ double"},
             {"f16", "g float128 longdouble longfloat"},
             {"c8", "F complex64 csingle singlecomplex"},
             {"c16", "D complex128 complex complex_ cdouble cfloat"},
             {"c32", "G complex256 clongdouble clongfloat longcomplex"},
             {"O8", "O object object_"},
             {"M8", "M datetime64"},
             {"m8", "m timedelta64"},
             {"S1", "c"},
             {"S0", "S a bytes bytes_"},
             {"U0", "U str str_ unicode"},
             {"V0", "V void"}}) {
      for (const std::string_view one : split(names, " ")) codes[one] = code;
    }
    return codes;
  }();
  const auto found = kCodes.find(name);
  return found == kCodes.end() ? name : found->second;
}

// "<f4", "f", "float32" or "M8[ns]".
NumpyDtype scalar_dtype(std::string_view text) {
  std::string_view name = text.substr(0, text.find('['));
  if (name.find_first_of("<>=|") == 0) name.remove_prefix(1);
  const std::string_view code = sized_code(name);
  int32_t size = -1;
  const char* end = code.data() + code.size();
  if (code.find_first_of("biufcOMmSaUV") != 0 ||
      std::from_chars(code.data() + 1, end, size).ptr != end || size < 0) {
    reject("it holds '{}', which is not one of NumPy's types", text);
  }
  const bool has_order = code[0] == 'U' || (size > 1 && code.find_first_of("SaVO") != 0);
  return {.code = fmt::format("{}{}", code[0], size),
          .item_bytes = int64_t{size} * (code[0] == 'U' ? 4 : 1),
          .is_big_endian = has_order && text.starts_with('>'),
          .has_objects = code[0] == 'O'};
}

// A string's or a void's length may be given as its shape.
NumpyDtype array_of(NumpyDtype item, const PythonLiteral& shape) {
  const std::vector<int64_t> extents = numpy_shape(shape);
  if (item.item_bytes == 0 && !item.code.empty() && shape.kind == LiteralKind::kInteger)
    return scalar_dtype(fmt::format("{}{}", item.code[0], shape.number));
  item.shape.insert(item.shape.begin(), extents.begin(), extents.end());
  return item;
}

// Padding is a field too, with no name.
void add_field(NumpyDtype& record, const NumpyDtype& field) {
  int64_t bytes = field.item_bytes;
  for (const int64_t extent : field.shape) bytes = checked_product({bytes, extent});
  if (__builtin_add_overflow(record.item_bytes, bytes, &record.item_bytes)) reject_descr();
  record.is_big_endian = record.is_big_endian || field.is_big_endian;
  record.has_objects = record.has_objects || field.has_objects;
}

// "f4", "3f4" or "<(2, 3)f4".
NumpyDtype repeated_dtype(std::string_view text) {
  const size_t order = text.find_first_of("<>=|") == 0 ? 1 : 0;
  const size_t type = std::min(text.find_first_not_of("0123456789(,) ", order), text.size());
  if (type == order) return scalar_dtype(text);
  const std::optional<PythonLiteral> shape = parse_python_literal(text.substr(order, type - order));
  if (!shape) reject_descr();
  return array_of(scalar_dtype(std::string(text.substr(0, order)).append(text.substr(type))),
                  *shape);
}

// Types with commas between them are a record's fields.
NumpyDtype dtype_in(std::string_view text) {
  NumpyDtype record;
  size_t start = 0;
  bool in_shape = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == ')') in_shape = text[i] == '(';
    if (text[i] != ',' || in_shape) continue;
    add_field(record, repeated_dtype(trimmed(text.substr(start, i - start))));
    start = i + 1;
  }
  if (start == 0) return repeated_dtype(text);
  if (const std::string_view last = trimmed(text.substr(start)); !last.empty())
    add_field(record, repeated_dtype(last));
  return record;
}

}  // namespace

NumpyDtype numpy_dtype(const PythonLiteral& descr) {
  if (descr.kind == LiteralKind::kString) return dtype_in(descr.text);
  if (descr.kind == LiteralKind::kTuple && descr.items.size() == 2)
    return array_of(numpy_dtype(descr.items[0]), descr.items[1]);
  if (descr.kind != LiteralKind::kList) reject_descr();
  NumpyDtype record;
  for (const PythonLiteral& field : descr.items) {
    // A name, a type, and perhaps a shape.
    const std::vector<PythonLiteral>& parts = field.items;
    if (field.kind == LiteralKind::kDict || parts.size() < 2 || parts.size() > 3) reject_descr();
    const NumpyDtype type = numpy_dtype(parts[1]);
    add_field(record, parts.size() == 2 ? type : array_of(type, parts[2]));
  }
  return record;
}

std::vector<int64_t> numpy_shape(const PythonLiteral& shape) {
  const bool is_sequence = shape.kind == LiteralKind::kTuple || shape.kind == LiteralKind::kList;
  std::vector<int64_t> extents;
  for (const PythonLiteral& extent : is_sequence ? std::span(shape.items) : std::span(&shape, 1)) {
    if (extent.kind != LiteralKind::kInteger || extent.number < 0)
      reject("its NumPy header is damaged: a shape is not made of whole numbers");
    extents.push_back(extent.number);
  }
  return extents;
}

}  // namespace lwstune::internal::inline spec
