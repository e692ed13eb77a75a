#include "spec/kernel/data_file.h"

#include <filesystem>
#include <fstream>

#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"
#include "spec/kernel/npy.h"
#include "spec/values/data_type.h"

namespace lwstune::internal::inline spec {
namespace {

// As in NumPy: "f4". It has no bf16, which people keep as 16-bit integers.
std::string numpy_type(DataType dtype) {
  const TypeTraits& type = traits(dtype);
  const bool is_unsigned = type.encoding == Encoding::kUnsigned || dtype == DataType::kQasymm8 ||
                           dtype == DataType::kBf16;
  return fmt::format("{}{}",
                     is_unsigned                         ? 'u'
                     : type.encoding == Encoding::kFloat ? 'f'
                                                         : 'i',
                     type.size);
}

std::string numpy_name(const std::string& code) {
  static const std::map<char, std::string> kKinds{
      {'f', "float"}, {'i', "int"}, {'u', "uint"}, {'c', "complex"}};
  const bool is_plain = code.size() >= 2 && code.size() <= 3 && kKinds.contains(code[0]) &&
                        code.find_first_not_of("0123456789", 1) == std::string::npos;
  if (is_plain) return kKinds.at(code[0]) + std::to_string(8 * std::stoi(code.substr(1)));
  return code == "b1" ? "bool" : "'" + code + "'";
}

// Returns how many of the buffer's elements one of the array's holds, or 0 where that is not known.
int64_t check_type(const NpyHeader& header, DataType type) {
  const std::string wanted = numpy_type(type);
  if (header.has_objects)
    reject("it holds Python objects, not numbers; save an array of {}", numpy_name(wanted));
  if (header.is_big_endian) reject("it is big-endian; convert it with astype('<{}')", wanted);
  if (header.type.empty() && wanted == "u1") return 0;
  if (header.type.empty()) reject("it holds records, which need a buffer with 'fields'");
  if (header.type == wanted || (header.type == "b1" && element_size(type) == 1)) return 1;
  if (wanted[0] == 'f' && header.type == fmt::format("c{}", 2 * element_size(type))) return 2;
  reject("it holds {}, but the argument's type needs {}", numpy_name(header.type),
         numpy_name(wanted));
}

std::vector<int64_t> without_ones(std::vector<int64_t> shape) {
  std::erase(shape, 1);
  return shape;
}

// Axes may be merged, but not swapped.
bool is_view_of(const std::vector<int64_t>& shape, const std::vector<int64_t>& extents) {
  auto extent = extents.begin();
  for (const int64_t size : without_ones(shape)) {
    int64_t merged = 1;
    while (merged < size && extent != extents.end()) merged *= *extent++;
    if (merged != size) return false;
  }
  return true;
}

void check_array(const NpyHeader& header, const DataShape& shape, int64_t bytes) {
  int64_t elements = check_type(header, shape.type);
  if (header.is_fortran_order && without_ones(header.shape).size() > 1)
    reject("it is in Fortran order; save numpy.ascontiguousarray() of it");
  if (elements == 0) return;
  for (const int64_t extent : header.shape) elements = checked_product({elements, extent});
  if (const int64_t whole = checked_product({elements, element_size(shape.type)}); whole != bytes)
    reject("it is damaged: its header promises {} bytes of data, and it has {}", whole, bytes);
  const std::string axes = join(header.shape, " x ");
  if (shape.elements > 0 && elements != shape.elements) {
    reject("it has {} elements{}, but the argument has {}", elements,
           header.shape.size() > 1 ? " (" + axes + ")" : "", shape.elements);
  }
  if (shape.elements > 0 && !shape.extents.empty() && !is_view_of(header.shape, shape.extents)) {
    reject("its shape is {}, but the image is {}, with rows before columns and channels last", axes,
           join(shape.extents, " x "));
  }
}

}  // namespace

DataFile find_data_file(std::string name, const DataShape& shape, const ParseContext& context) {
  for (const auto& [size, value] : context.sizes) {
    const std::string mark = "{" + size + "}";
    for (size_t at = name.find(mark); at != std::string::npos; at = name.find(mark)) {
      name.replace(at, mark.size(), std::to_string(value));
    }
  }
  DataFile file{std::filesystem::path(context.options.folder) / name};
  if (!context.options.reads_files) return file;
  file.bytes = file_size(file.path);
  if (file.bytes < 0) fail_io(file.path, "read");
  const int64_t size = element_size(shape.type);
  const int64_t unit = std::max(size, shape.record_bytes);
  // Raw bytes of the right length are raw whatever they begin with.
  if (lowercase(name).ends_with(".npy") || file.bytes != shape.elements * size) {
    in_context(file.path, [&] {
      const std::optional<NpyHeader> header = read_npy_header(file.path);
      if (!header && lowercase(name).ends_with(".npy") && file.bytes != shape.elements * size)
        reject("it is not a NumPy array; write it with numpy.save()");
      if (!header) return;
      file.offset = header->bytes;
      file.bytes -= header->bytes;
      check_array(*header, shape, file.bytes);
      const int64_t item_bytes = header->item_bytes;
      if (header->type.empty()) file.record_bytes = item_bytes;
      if (header->shape.size() > 1)
        file.row_bytes = checked_product({item_bytes, header->shape.back()});
      if (file.record_bytes > 0 && shape.record_bytes > 0 && item_bytes != shape.record_bytes) {
        reject("its records have {} bytes, but the argument's 'fields' have {}", item_bytes,
               shape.record_bytes);
      }
    });
  }
  if (shape.elements > 0 && file.bytes != shape.elements * size)
    reject("{} has {} bytes, but the buffer has {}", file.path, file.bytes, shape.elements * size);
  if (file.bytes == 0 || file.bytes % unit != 0)
    reject("{} has {} bytes, which are not elements of {} bytes", file.path, file.bytes, unit);
  return file;
}

std::vector<std::byte> read_data(const DataFile& file) {
  std::ifstream stream(file.path, std::ios::binary);
  if (!stream) fail_io(file.path, "read");
  std::vector<std::byte> data(file.bytes);
  stream.seekg(file.offset).read(reinterpret_cast<char*>(data.data()), file.bytes);
  if (!stream || file_size(file.path) != file.offset + file.bytes)
    reject("{}: its length has changed", file.path);
  return data;
}

}  // namespace lwstune::internal::inline spec
