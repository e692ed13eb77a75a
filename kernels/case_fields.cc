#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "kernels/problem.h"
#include "spec/values/data_type.h"

namespace lwstune::internal {
namespace {

// Calls `use` with the field's text, if the field is there.
template <class Use>
void read_field(const CaseFields& fields, const std::string& name, Use use) {
  const auto found = fields.find(name);
  if (found != fields.end())
    in_context(fmt::format("field '{}'", name), [&] { use(found->second); });
}

std::vector<int64_t> parse_value(const std::string& form, const std::string& text) {
  if (form.empty()) {
    const std::string word = lowercase(trimmed(text));
    if (word == "true" || word == "1") return {1};
    if (word == "false" || word == "0") return {0};
    reject("'{}' is not true or false", text);
  }
  if (!form.ends_with("...") && split(text, "xX,").size() != split(form, "x,").size()) {
    reject("'{}' is not of the form {}", text, form == "N" ? "of one whole number" : form);
  }
  return parse_integers(text);
}

void check_names(const CaseFields& fields, const OpSummary& op) {
  std::vector<std::string> known{"op"};
  for (const Field& field : common_fields()) known.push_back(field.name);
  if (op.input_rank == kAnyRank) std::erase(known, "layout");
  for (const Field& field : op.fields) known.push_back(field.name);
  for (const auto& [name, text] : fields) {
    if (std::ranges::count(known, name) == 0) {
      reject("field '{}': {} has no such field; it has {}", name, op.name, join(known, ", "));
    }
  }
}

TensorInfo read_input(const CaseFields& fields, const OpSummary& op) {
  TensorInfo image;
  read_field(fields, "dtype", [&](const std::string& text) { image.dtype = parse_dtype(text); });
  read_field(fields, "layout", [&](const std::string& text) { image.layout = parse_layout(text); });
  if (!fields.contains("shape")) reject("field 'shape': it is missing");
  read_field(fields, "shape", [&](const std::string& text) {
    const std::vector<int64_t> shape =
        parse_value(op.input_rank == kAnyRank ? "NxNx..." : "NxCxHxW", text);
    check_shape(shape, image.dtype);
    image.shape = shape;
    if (op.input_rank == kAnyRank) return;
    image = TensorInfo::image(shape[0], shape[1], shape[2], shape[3], image.dtype, image.layout);
  });
  return image;
}

void read_view(const CaseFields& fields, const std::string& side, TensorInfo& view) {
  read_field(fields, side + "_strides", [&](const std::string& text) {
    view.strides = parse_integers(text);
    const TensorInfo checked = canonical_view(view, view.shape.size());
    if (side == "out") check_distinct_elements(checked);
  });
  read_field(fields, side + "_start", [&](const std::string& text) {
    view.start = parse_integer(text);
    canonical_view(view, view.shape.size());
  });
}

}  // namespace

const std::vector<Field>& common_fields() {
  static const std::vector<Field> fields{
      {"shape", "NxCxHxW",
       "the input's extents, in this order whatever the layout; for permute, 1 to 8 in memory "
       "order"},
      {"layout", "nchw|nhwc", "the order in memory (nchw)"},
      {"dtype", "TYPE", "the element type (f32)"},
      {"in_strides", "N,N,...", "the input view's strides in elements, outermost first"},
      {"in_start", "N", "where the input view starts, in elements"},
      {"out_strides", "N,N,...", "the output view's strides in elements, outermost first"},
      {"out_start", "N", "where the output view starts, in elements"}};
  return fields;
}

Problem parse_problem(const CaseFields& fields) {
  const OpDef* def = nullptr;
  read_field(fields, "op", [&](const std::string& text) { def = &op_named(text); });
  if (def == nullptr) reject("field 'op': it is missing");
  check_names(fields, def->summary());

  Op op{def->summary().name};
  for (const Field& field : def->summary().fields) {
    read_field(fields, field.name, [&](const std::string& text) {
      op.parameters[field.name] = parse_value(field.form, text);
    });
  }
  TensorInfo input = read_input(fields, def->summary());
  def->adapt_case(op, input);
  read_view(fields, "in", input);
  TensorInfo output = make_problem(op, input, {}).out;
  read_view(fields, "out", output);
  return make_problem(op, input, output);
}

}  // namespace lwstune::internal
