#include "formats/t1/generated_data.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "formats/t1/python/operations.h"
#include "spec/kernel/elements.h"

namespace lwstune::internal::inline formats::t1 {
namespace {

constexpr int64_t kMostGeneratedBytes = int64_t{1} << 30;

std::string generated_data_folder() {
  namespace fs = std::filesystem;
  std::error_code error;
  for (const auto& [variable, rest] : {std::pair{"XDG_CACHE_HOME", ""}, {"HOME", ".cache"}}) {
    const char* base = std::getenv(variable);
    if (base == nullptr || *base != '/') continue;
    const fs::path folder = fs::path(base) / rest / "lwstune/generated";
    fs::create_directories(folder, error);
    if (access(folder.c_str(), W_OK) == 0) return folder;
  }
  // Containers often have no home. Another user may have made a folder of this name.
  const fs::path folder =
      fs::temp_directory_path(error) / fmt::format("lwstune-generated-{}", geteuid());
  mkdir(folder.c_str(), S_IRWXU);
  struct stat info {};
  if (lstat(folder.c_str(), &info) != 0 || !S_ISDIR(info.st_mode) || info.st_uid != geteuid())
    fail(StatusCode::kIoError, "there is no folder to keep its values in; set XDG_CACHE_HOME");
  return fs::absolute(folder);
}

std::string generate(const python::Node& formula, DataType type, int64_t count) {
  const int64_t size = traits(type).size;
  std::string bytes(count * size, '\0');
  const python::Names names;
  int64_t i = 0;
  try {
    for (; i < count; ++i) {
      python::Value value = python::evaluate(formula, names, {{"i", i}});
      if (!value.is_number()) reject("it does not give a number");
      if (value.is_number_float() && !is_floating(type))
        value = python::call("int", Json::array({value}));
      const long double exact = value.is_number_float()
                                    ? static_cast<long double>(value.get<double>())
                                    : value.get<int64_t>();
      check_fits(exact, type);
      store_element(exact, type, reinterpret_cast<std::byte*>(&bytes[i * size]));
    }
  } catch (const Error& error) {
    reject("where i is {}: {}", i, error.what());
  }
  return bytes;
}

}  // namespace

std::string generated_file(const Field& formula, DataType type, int64_t count) {
  const TypeTraits& element = traits(type);
  if (count > kMostGeneratedBytes / element.size)
    formula.refuse("it fills more than the limit of {} bytes; use BinaryRaw", kMostGeneratedBytes);
  return formula.with_expression([&](const python::Node& node) {
    python::parameters_of(node, {.constants = {{"i", 0}}});
    std::string path = fmt::format("{}/{}_{}_{}.bin", generated_data_folder(), element.name, count,
                                   hash_text(compact_json(formula.value())));
    if (file_size(path) != count * element.size) replace_file(path, generate(node, type, count));
    return path;
  });
}

Magnitudes magnitudes_in(const std::string& path, DataType type, int64_t count) {
  const TypeTraits& element = traits(type);
  const std::string bytes = read_file(path, INT64_MAX);
  const auto* end = reinterpret_cast<const std::byte*>(bytes.data() + bytes.size());
  Magnitudes found;
  for (int64_t i = std::min(count, std::ssize(bytes) / element.size); i > 0; --i) {
    const auto size = static_cast<double>(std::abs(load_element(end - i * element.size, element)));
    if (!std::isfinite(size)) continue;
    found.largest = std::max(found.largest, size);
    found.sum += size;
  }
  return found;
}

}  // namespace lwstune::internal::inline formats::t1
