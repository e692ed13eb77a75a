#include "workloads/user/description/kernel_arg.h"

#include "base/numbers.h"
#include "kernels/core/view.h"
#include "workloads/user/description/elements.h"
#include "workloads/user/description/fields.h"

namespace lwstune::internal {
namespace {

class ArgParser {
 public:
  ArgParser(const Json& item, const ParseContext& context) : item_(item), context_(context) {}

  KernelArg parse() {
    check_fields(
        item_, {"type", "value", "count", "role", "init", "expected", "check", "tolerance", "name",
                "image", "channels", "width", "height", "depth", "sampler", "fields", "packed"});
    // It was only for the reader once, and could be anything.
    if (member(item_, "name").is_string()) arg_.name = as_text(item_["name"]);
    const Json& role = member(item_, "role");
    const std::string role_name = role.is_string() ? lowercase(as_text(role)) : "";
    if (item_.contains("sampler")) {
      read_sampler();
    } else if (item_.contains("image")) {
      read_image();
    } else if (item_.contains("value") || item_.contains("fields")) {
      read_value();
    } else if (role_name == "null" || (item_.contains("role") && role.is_null())) {
      check_fields(item_, {"role", "type", "name"});
      arg_.kind = Kind::kNull;
    } else if (role_name == "local") {
      check_fields(item_, {"type", "count", "role", "name"});
      read_count(Kind::kLocal);
    } else {
      read_count(Kind::kBuffer);
      check_fields(item_, with_buffer_fields({"count"}));
      read_buffer();
    }
    return arg_;
  }

 private:
  using Kind = KernelArg::Kind;
  using Role = KernelBuffer::Role;

  static std::vector<std::string> with_buffer_fields(std::vector<std::string> fields) {
    fields.insert(fields.end(), {"type", "role", "init", "expected", "check", "tolerance", "name"});
    return fields;
  }

  void read_sampler() {
    check_fields(item_, {"sampler", "name"});
    arg_.kind = Kind::kSampler;
    with_field(item_, "sampler", [&](const Json& value) { arg_.sampler = parse_sampler(value); });
  }

  void read_value() {
    arg_.kind = item_.contains("fields") ? Kind::kStruct : Kind::kScalar;
    arg_.value = parse_by_value(item_, context_);
    arg_.type = arg_.value.elements.front().type;
  }

  void read_extent(const char* field) {
    with_required_field(item_, field, [&](const Json& value) {
      const Expression& extent = arg_.extents.emplace_back(as_expression(value, context_.scope));
      if (!context_.is_fixed(extent)) {
        varying_field_ = field;
      } else if (arg_.kind != Kind::kLocal) {
        check_shape({extent(context_.sizes)}, arg_.type);
      }
    });
  }

  void read_count(Kind kind) {
    arg_.kind = kind;
    with_required_field(item_, "type",
                        [&](const Json& value) { arg_.type = parse_dtype(as_text(value)); });
    if (!item_.contains("count"))
      reject("it needs a 'value', for a scalar, or a 'count' and a 'role'");
    read_extent("count");
  }

  void read_image() {
    arg_.kind = Kind::kImage;
    arg_.image = parse_image_format(item_);
    arg_.type = arg_.image.stored_type;
    std::vector<std::string> fields{"image", "channels"};
    for (const char* field : arg_.image.kind->fields) {
      if (field != nullptr) read_extent(fields.emplace_back(field).c_str());
    }
    // People write a height of 1 for a row.
    for (const char* field : {"height", "depth"}) {
      if (member(item_, field) == 1) fields.emplace_back(field);
    }
    check_fields(item_, with_buffer_fields(fields));
    read_buffer();
  }

  void with_output_field(const char* name, const std::function<void(const Json&)>& use) const {
    with_field(item_, name, [&](const Json& value) {
      if (arg_.buffer.role != Role::kOut && arg_.buffer.role != Role::kInOut)
        reject("only an out or inout buffer has one");
      use(value);
    });
  }

  void read_role() {
    static const std::map<std::string, Role> kRoles{{"in", Role::kIn},
                                                    {"out", Role::kOut},
                                                    {"inout", Role::kInOut},
                                                    {"scratch", Role::kScratch}};
    static const std::vector<std::pair<const char*, Comparison>> kChecks{
        {"each", Comparison::kEach},
        {"sum", Comparison::kSum},
        {"sorted", Comparison::kSorted},
        {"none", Comparison::kNone}};
    KernelBuffer& buffer = arg_.buffer;
    with_required_field(item_, "role", [&](const Json& value) {
      const auto role = kRoles.find(lowercase(as_text(value)));
      if (role == kRoles.end()) {
        reject("'{}' is not in, out, inout{}", as_text(value),
               arg_.kind == Kind::kImage ? " or scratch" : ", scratch, local or null");
      }
      buffer.role = role->second;
    });
    if (buffer.role == Role::kOut || buffer.role == Role::kInOut) buffer.check = Comparison::kEach;
    if (buffer.role == Role::kOut || buffer.role == Role::kScratch)
      buffer.init.kind = Contents::Kind::kPoison;
    with_output_field("check",
                      [&](const Json& value) { buffer.check = as_choice(value, kChecks); });
  }

  DataShape read_shape() {
    KernelBuffer& buffer = arg_.buffer;
    buffer.type = arg_.type;
    buffer.is_normalised = arg_.image.is_normalised;
    DataShape shape{buffer.type, buffer.is_normalised};
    if (!varying_field_.empty()) {
      if (buffer.is_written() && (!buffer.is_checked() || buffer.check == Comparison::kSum))
        return shape;
      reject(
          "field '{}': it may use only the sizes, since every candidate must do the same work; "
          "only scratch, and an output whose 'check' is sum or none, may follow the candidate",
          varying_field_);
    }
    shape.elements = arg_.elements(context_.sizes);
    buffer.bytes = shape.elements * element_size(buffer.type);
    if (arg_.kind == Kind::kImage) {
      for (const Expression& extent : arg_.extents)
        shape.extents.insert(shape.extents.begin(), extent(context_.sizes));
      shape.extents.push_back(arg_.image.channels);
    }
    return shape;
  }

  void read_buffer() {
    KernelBuffer& buffer = arg_.buffer;
    read_role();
    DataShape shape = read_shape();
    with_field(item_, "init", [&](const Json& value) {
      buffer.init = parse_contents(value, shape, context_);
      arg_.has_own_init = true;
      if (buffer.bytes == 0 && buffer.init.kind == Contents::Kind::kFile)
        reject("a file cannot fill a buffer whose size follows the candidate");
    });
    if (buffer.bytes == 0 && buffer.is_checked() && buffer.init.kind != Contents::Kind::kPoison &&
        buffer.init != Contents{Contents::Kind::kConstant}) {
      reject("field 'init': it must be 0, or the sum would depend on the buffer's size");
    }
    with_output_field("expected", [&](const Json& value) {
      if (!buffer.is_checked()) reject("it is of no use where 'check' is none");
      // The total alone will do.
      if (buffer.check == Comparison::kSum) shape.elements = 0;
      const bool is_as_init = value.size() == 1 && value.contains("file");
      buffer.expected =
          find_data_file(as_text(is_as_init ? value["file"] : value), shape, context_);
    });
    with_output_field("tolerance",
                      [&](const Json& value) { buffer.tolerance = as_tolerance(value); });
  }

  const Json& item_;
  const ParseContext& context_;
  KernelArg arg_;
  std::string varying_field_;  // an extent that uses more than the sizes
};

}  // namespace

int64_t KernelArg::elements(const Params& values) const {
  std::vector<int64_t> shape{kind == Kind::kImage ? image.channels : 1};
  int64_t product = shape[0];
  for (const Expression& extent : extents) {
    if (shape.emplace_back(extent(values)) < 1)
      reject("its {}, '{}', is not positive", kind == Kind::kImage ? "extent" : "count",
             extent.text());
    product = checked_product({product, shape.back()});
  }
  check_shape(shape, type);
  return product;
}

ImageShape KernelArg::image_shape(const Params& values) const {
  elements(values);
  ImageShape shape{image};
  for (size_t i = 0; i < extents.size(); ++i) shape.region.at(i) = extents[i](values);
  return shape;
}

KernelArg parse_kernel_arg(const Json& item, const ParseContext& context) {
  return ArgParser(item, context).parse();
}

}  // namespace lwstune::internal
