#include <array>

#include "formats/t1/python/operations.h"
#include "formats/t1/translation.h"

namespace lwstune::internal::inline formats::t1 {
namespace {

struct Axis {
  const char* name;
  const char* block_size;  // Kernel Tuner's names for the local size, and the number of groups
  const char* grid_size;
  int64_t usual_block_size;
};
constexpr std::array<Axis, 3> kAxes{{{"X", "block_size_x", "grid_size_x", 256},
                                     {"Y", "block_size_y", "grid_size_y", 1},
                                     {"Z", "block_size_z", "grid_size_z", 1}}};

std::string product_of(const std::string& a, const std::string& b) {
  if (a == "1" || b == "1") return a == "1" ? b : a;
  return a + " * " + b;
}

class LaunchTranslator {
 public:
  LaunchTranslator(const Field& kernel, Translation& translation)
      : kernel_(kernel), translation_(translation), names_(translation.names) {}

  void run(const std::string& source) {
    if (translation_.is_for_kernel_tuner) read_problem_size();
    read_local_size();
    const bool by_problem_size = follows_problem_size();
    const bool counts_groups =
        by_problem_size ||
        (kernel_["GlobalSizeType"] &&
         kernel_["GlobalSizeType"].one_of({"OpenCL", "CUDA", "Vulkan"}) != "OpenCL");
    std::vector<std::string> global;
    for (size_t i = 0; i < kAxes.size(); ++i) {
      const std::string size = by_problem_size ? groups_of_problem(i) : size_along("GlobalSize", i);
      global.push_back(counts_groups ? product_of(size, local_[i]) : size);
      define(kAxes[i].block_size, local_[i], source);
      define(kAxes[i].grid_size,
             counts_groups ? size : fmt::format("ceil_div({}, {})", size, local_[i]), source);
    }
    define("kernel_tuner", "1", source);
    while (global.size() > 1 && global.back() == "1" && local_.back() == "1") {
      global.pop_back();
      local_.pop_back();
    }
    translation_.item["global"] = global;
    translation_.item["local"] = local_;
    // Neither of the two tuners asks the driver for the kernel's own limit.
    translation_.item["large_groups"] = true;
  }

 private:
  void read_problem_size() {
    const Field field = kernel_["ProblemSize"];
    const std::vector<Field> sizes = field.items();
    if (sizes.empty() || sizes.size() > kAxes.size()) field.refuse("it takes 1 to 3 sizes");
    python::Value known = Json::array();
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (!parameters_in(sizes[i]).empty()) {
        known.push_back(sizes[i].value());
        continue;
      }
      const double size = sizes[i].number();
      if (size < 1) sizes[i].refuse("it must be at least 1");
      known.push_back(sizes[i].within([&] { return python::call("int", Json::array({size})); }));
      // So that one kernel at two sizes has two entries.
      translation_.item["sizes"][std::string("Problem") + kAxes[i].name] = known.back();
    }
    names_.constants["ProblemSize"] = field.value().is_array() ? known : known[0];
    for (const Axis& axis : kAxes) {
      if (!names_.parameters.contains(axis.block_size))
        names_.constants[axis.block_size] = axis.usual_block_size;
    }
  }

  std::set<std::string> parameters_in(const Field& field) const {
    if (!field) return {};
    return field.with_expression(
        [&](const python::Node& node) { return python::parameters_of(node, names_); });
  }

  std::string size_along(const char* name, size_t axis) const {
    const Field size = kernel_[name].required()[kAxes[axis].name];
    return size || axis == 0 ? size.as_suite_size(names_) : "1";
  }

  void read_local_size() {
    for (size_t i = 0; i < kAxes.size(); ++i) {
      const Field size = kernel_["LocalSize"][kAxes[i].name];
      const char* block_size = kAxes[i].block_size;
      // Kernel Tuner goes by the parameter alone.
      if (!size && translation_.is_for_kernel_tuner && names_.parameters.contains(block_size)) {
        local_.emplace_back(block_size);
        continue;
      }
      local_.push_back(size_along("LocalSize", i));
      if (size && names_.constants.contains(block_size) && parameters_in(size).empty())
        names_.constants[block_size] = size.evaluated(names_);
    }
  }

  // Kernel Tuner never reads GlobalSize, and its files often have one that is wrong. But one that
  // follows a parameter which ProblemSize and the local size know nothing of is meant.
  bool follows_problem_size() const {
    if (!translation_.is_for_kernel_tuner) return false;
    if (!kernel_["GlobalSize"]) return true;
    if (std::ranges::any_of(kAxes, [&](const Axis& axis) { return !divisors_of(axis).empty(); }))
      return true;
    if (!names_.parameters.contains(kAxes[0].block_size)) return false;
    std::set<std::string> known;
    for (const Field& size : kernel_["ProblemSize"].items()) known.merge(parameters_in(size));
    for (const Axis& axis : kAxes) {
      known.insert(axis.block_size);
      known.merge(parameters_in(kernel_["LocalSize"][axis.name]));
    }
    return std::ranges::all_of(kAxes, [&](const Axis& axis) {
      return std::ranges::includes(known, parameters_in(kernel_["GlobalSize"][axis.name]));
    });
  }

  std::vector<Field> divisors_of(const Axis& axis) const {
    return kernel_[std::string("GridDiv") + axis.name].items();
  }

  std::string groups_of_problem(size_t axis) const {
    const std::vector<Field> sizes = kernel_["ProblemSize"].items();
    const std::vector<Field> divisors = divisors_of(kAxes[axis]);
    const std::string size = axis < sizes.size() ? sizes[axis].as_suite_size(names_) : "1";
    std::string divisor = divisors.empty() ? local_[axis] : "1";
    for (const Field& one : divisors) divisor = product_of(divisor, one.as_suite_size(names_));
    return size == "1" || divisor == "1" ? size : fmt::format("ceil_div({}, {})", size, divisor);
  }

  // A macro that Kernel Tuner gives every kernel, if this one may use it.
  void define(const char* macro, const std::string& value, const std::string& source) {
    const bool may_use =
        source.find(macro) != std::string::npos || source.find("include") != std::string::npos;
    if (translation_.is_for_kernel_tuner && may_use && !names_.parameters.contains(macro))
      translation_.item["define"][macro] = value;
  }

  const Field& kernel_;
  Translation& translation_;
  python::Names& names_;
  std::vector<std::string> local_;
};

}  // namespace

void translate_launch(const Field& kernel, const std::string& source, Translation& translation) {
  LaunchTranslator(kernel, translation).run(source);
}

}  // namespace lwstune::internal::inline formats::t1
