#include "spec/kernel/kernel_arg.h"

#include "base/numbers.h"
#include "spec/kernel/elements.h"
#include "spec/kernel/struct_layout.h"
#include "spec/values/view.h"

namespace lwstune::internal::inline spec {
namespace {

// Each is compared apart.
constexpr int64_t kMostMembers = 1024;

class ArgParser {
 public:
  ArgParser(const Json& item, const ParseContext& context) : item_(item), context_(context) {}

  KernelArg parse() {
    check_fields(item_, {"type",      "value",  "count",  "role",     "init",  "expected", "check",
                         "tolerance", "name",   "image",  "channels", "width", "height",   "depth",
                         "sampler",   "fields", "packed", "bytes",    "shape", "cold"});
    // It was only for the reader once, and could be anything.
    if (member(item_, "name").is_string()) arg_.name = as_text(item_["name"]);
    const Json& role = member(item_, "role");
    const std::string role_name = role.is_string() ? lowercase(as_text(role)) : "";
    if (item_.contains("sampler")) {
      read_sampler();
    } else if (item_.contains("image")) {
      read_image();
    } else if (item_.contains("value") ||
               (item_.contains("fields") && !item_.contains("count") && !item_.contains("role"))) {
      read_value();
    } else if (role_name == "null" || (item_.contains("role") && role.is_null())) {
      check_fields(item_, {"role", "type", "name"});
      arg_.kind = Kind::kNull;
    } else if (role_name == "local") {
      check_fields(item_, with_element_fields({"role", "name"}));
      read_count(Kind::kLocal);
    } else {
      read_count(Kind::kBuffer);
      check_fields(item_, with_buffer_fields(with_element_fields({"shape"})));
      read_buffer();
    }
    return arg_;
  }

 private:
  using Kind = KernelArg::Kind;
  using Role = KernelBuffer::Role;

  static std::vector<std::string> with_buffer_fields(std::vector<std::string> fields) {
    fields.insert(fields.end(), {"role", "init", "expected", "check", "tolerance", "name", "cold"});
    return fields;
  }

  std::vector<std::string> with_element_fields(std::vector<std::string> fields) const {
    if (item_.contains("fields")) {
      fields.insert(fields.begin(), {"count", "fields", "packed", "bytes"});
    } else {
      fields.insert(fields.begin(), {"count", "type"});
    }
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
    arg_.has_fields = item_.contains("fields");
    if (arg_.has_fields) {
      arg_.type = DataType::kU8;
    } else {
      with_required_field(item_, "type",
                          [&](const Json& value) { arg_.type = parse_dtype(as_text(value)); });
    }
    if (!item_.contains("count"))
      reject("it needs a 'value', for a scalar, or a 'count' and a 'role'");
    if (kind == Kind::kBuffer) read_role();
    read_element();
    read_extent("count");
  }

  void read_element() {
    if (!arg_.has_fields) {
      arg_.buffer.element = ElementLayout::of(arg_.type);
      return;
    }
    Placed<Member> placed =
        StructPlacer<Member>(context_, kMostMembers, [&](const Json& one, const Numbers& numbers) {
          return read_member(one, numbers);
        }).whole(item_);
    arg_.buffer.element = {std::move(placed.parts), placed.bytes};
  }

  // A member for each run of numbers. One with no `init` is left as kFile, for read_init() to
  // settle.
  std::vector<Member> read_member(const Json& item, const Numbers& numbers) const {
    check_fields(item, {"type", "count", "width", "offset", "name", "init", "tolerance", "check"});
    const int64_t runs = numbers.width == 3 ? numbers.count : 1;
    if (runs > kMostMembers) reject("the struct passes the limit of {} members", kMostMembers);
    Member one{.type = numbers.type,
               .count = numbers.count * numbers.width / runs,
               .init = {Contents::Kind::kFile}};
    with_field(item, "name", [&](const Json& value) { one.name = as_text(value); });
    with_field(item, "init", [&](const Json& value) {
      if (names_a_file(value)) reject("a file fills whole elements, so give it to the buffer");
      one.init = parse_contents(value, {one.type}, context_);
    });
    with_field(item, "tolerance", [&](const Json& value) { one.tolerance = as_tolerance(value); });
    with_field(item, "check", [&](const Json& value) {
      one.is_checked =
          as_choice(value, std::map<std::string, bool>{{"each", true}, {"none", false}});
    });
    std::vector<Member> members(runs, one);
    for (int64_t i = 0; i < runs; ++i) members[i].offset = i * numbers.vector_bytes();
    return members;
  }

  void read_image() {
    arg_.kind = Kind::kImage;
    arg_.image = parse_image_format(item_);
    arg_.type = arg_.image.stored_type;
    std::vector<std::string> fields{"image", "type", "channels"};
    for (const char* field : arg_.image.kind->fields) {
      if (field != nullptr) read_extent(fields.emplace_back(field).c_str());
    }
    // People write a height of 1 for a row.
    for (const char* field : {"height", "depth"}) {
      if (member(item_, field) == 1) fields.emplace_back(field);
    }
    check_fields(item_, with_buffer_fields(fields));
    read_role();
    read_element();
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
    with_output_field("check",
                      [&](const Json& value) { buffer.check = as_choice(value, kChecks); });
  }

  DataShape read_shape() {
    KernelBuffer& buffer = arg_.buffer;
    buffer.is_normalised = arg_.image.is_normalised;
    DataShape shape{arg_.type, buffer.is_normalised};
    if (arg_.has_fields) shape.record_bytes = buffer.element.bytes;
    if (!varying_field_.empty()) {
      if (buffer.is_written() && (!buffer.is_checked() || buffer.check == Comparison::kSum))
        return shape;
      reject_field(
          varying_field_,
          "it may use only the sizes, since every candidate must do the same work; "
          "only scratch, and an output whose 'check' is sum or none, may follow the candidate");
    }
    buffer.bytes = arg_.bytes(context_.sizes);
    shape.elements = buffer.bytes / element_size(arg_.type);
    if (arg_.kind == Kind::kImage) {
      for (const Expression& extent : arg_.extents)
        shape.extents.insert(shape.extents.begin(), extent(context_.sizes));
      shape.extents.push_back(arg_.image.channels);
    }
    return shape;
  }

  // The buffer's `init` is for the members that have none of their own.
  void read_init(const DataShape& shape) {
    KernelBuffer& buffer = arg_.buffer;
    const bool is_input = buffer.role == Role::kIn || buffer.role == Role::kInOut;
    const bool is_from_file = names_a_file(member(item_, "init"));
    for (Member& one : buffer.element.members) {
      if (one.init.kind == Contents::Kind::kFile || !arg_.has_fields) {
        one.init = {is_input ? Contents::Kind::kRandom : Contents::Kind::kPoison};
        with_field(item_, "init", [&](const Json& value) {
          if (buffer.bytes == 0 && is_from_file)
            reject("a file cannot fill a buffer whose size follows the candidate");
          const bool takes_whole = is_from_file || !arg_.has_fields;
          one.init = parse_contents(value, takes_whole ? shape : DataShape{one.type}, context_);
          arg_.has_own_init = true;
        });
      } else if (is_from_file) {
        reject_field("init", "a file fills whole elements, so no member can have an 'init' too");
      } else {
        arg_.has_own_init = true;
      }
    }
  }

  void read_array_shape() {
    const KernelBuffer& buffer = arg_.buffer;
    arg_.row_bytes = std::max(buffer.element.file().row_bytes, buffer.expected.row_bytes);
    with_field(item_, "shape", [&](const Json& axes) {
      const auto is_extent = [](const Json& axis) { return axis.is_number_integer() && axis > 0; };
      if (!axes.is_array() || !std::ranges::all_of(axes, is_extent))
        reject("it must be a list of positive whole numbers");
      arg_.is_array = true;
      if (axes.size() > 1)
        arg_.row_bytes = checked_product({axes.back().get<int64_t>(), buffer.element.bytes});
    });
  }

  void read_buffer() {
    KernelBuffer& buffer = arg_.buffer;
    DataShape shape = read_shape();
    read_init(shape);
    if (buffer.is_checked() && std::ranges::none_of(buffer.element.members, &Member::is_checked))
      reject_field("fields", "no member is checked; give the buffer 'check': none instead");
    if (buffer.bytes == 0 && buffer.is_checked() && !buffer.is_poisoned() &&
        !buffer.element.all_start_as({Contents::Kind::kConstant})) {
      reject_field("init", "it must be 0, or the sum would depend on the buffer's size");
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
    with_field(item_, "cold", [&](const Json& value) { buffer.is_cold = as_flag(value); });
    read_array_shape();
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

int64_t KernelArg::bytes(const Params& values) const {
  const int64_t count = elements(values);
  if (has_fields) check_shape({count, buffer.element.bytes}, type);
  return count * buffer.element.bytes;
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

}  // namespace lwstune::internal::inline spec
