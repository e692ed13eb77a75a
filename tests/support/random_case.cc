#include "tests/support/random_case.h"

#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "spec/values/data_type.h"

namespace lwstune::testing {

using internal::CaseFields;

namespace {

// Multiples of 16 reach the wide paths, and the others the ragged ones.
int64_t extent(Random& random, int64_t most) {
  return random.one_in(4) ? 16 * random.between(1, (most + 15) / 16) : random.between(1, most);
}

std::string pair(Random& random, int64_t most) {
  return fmt::format("{}x{}", random.between(1, most), random.between(1, most));
}

void add_window(CaseFields& fields, Random& random) {
  // A transposition.
  fields["kernel"] = "1x1";
  if (random.one_in(8)) return;
  fields["kernel"] = random.one_in(3) ? "3x3" : pair(random, 7);
  if (random.one_in(2)) fields["stride"] = pair(random, 4);
  if (random.one_in(4)) fields["dilation"] = pair(random, 3);
  if (!random.one_in(4)) {
    fields["pad"] = fmt::format("{},{},{},{}", random.between(0, 4), random.between(0, 4),
                                random.between(0, 4), random.between(0, 4));
  }
  fields["bias"] = random.one_in(4) ? "true" : "false";
  fields["zero_point"] = std::to_string(random.between(-128, 255));
  fields["fraction_bits"] = std::to_string(random.between(0, 6));
}

void add_view(CaseFields& fields, const std::string& side, const TensorInfo& view, Random& random) {
  const int64_t grain = random.pick<int64_t>({1, 1, 4, 16});
  std::vector<int64_t> strides(view.shape.size());
  int64_t stride = random.one_in(6) ? 2 : 1;
  for (size_t i = strides.size(); i-- > 0;) {
    strides[i] = stride;
    stride = stride * view.shape[i] + (random.one_in(2) ? grain * random.between(1, 3) : 0);
  }
  if (!random.one_in(3)) fields[side + "_strides"] = internal::join(strides, ",");
  fields[side + "_start"] = std::to_string(grain * random.between(0, 9));
}

// Up to 8 axes, some of them of size 1, and often with neighbours that stay together.
void add_axes(CaseFields& fields, Random& random, int64_t scale) {
  std::vector<int64_t> shape(random.one_in(2) ? random.between(2, 4) : random.between(1, 8));
  std::vector<int64_t> order;
  const double side = std::pow(20000.0 * static_cast<double>(scale * scale),
                               1.0 / static_cast<double>(shape.size()));
  for (int64_t& size : shape) {
    size = random.one_in(4) ? random.between(1, 4) : extent(random, std::llround(side) + 1);
    const int64_t axis = std::ssize(order);
    order.insert(order.begin() + random.between(0, axis), axis);
  }
  fields.erase("layout");
  fields["shape"] = internal::join(shape, "x");
  fields["order"] = internal::join(order, ",");
}

CaseFields any_case(const std::string& op, Random& random, int64_t scale) {
  const auto types = internal::all_types();
  CaseFields fields{{"op", op},
                    {"layout", random.one_in(2) ? "nchw" : "nhwc"},
                    {"dtype", std::string(types[random.between(0, std::ssize(types) - 1)].name)}};
  int64_t channels = random.one_in(4) ? 3 : extent(random, 24 * scale);
  if (op == "channel_shuffle") {
    const int64_t groups = random.between(2, 9);
    fields["groups"] = std::to_string(groups);
    channels = groups * extent(random, 6 * scale);
  }
  if (op == "convert_fc_weights") fields["outputs"] = std::to_string(extent(random, 40 * scale));
  if (op == "im2col") add_window(fields, random);
  const int64_t side = op == "convert_fc_weights" ? 3 : 7 * scale;
  fields["shape"] = fmt::format("{}x{}x{}x{}", random.between(1, 3), channels,
                                random.between(1, side), extent(random, side));
  if (op == "permute") add_axes(fields, random, scale);
  const internal::Problem dense = internal::parse_problem(fields);
  if (internal::dense_bytes(dense.out) > 40000 * scale * scale * scale)
    internal::reject("too large");
  if (random.one_in(3)) add_view(fields, "in", dense.in, random);
  if (random.one_in(3)) add_view(fields, "out", dense.out, random);
  return fields;
}

std::vector<std::byte> random_bytes(int64_t count, Random& random) {
  std::vector<std::byte> bytes(count);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random.between(0, 255));
  return bytes;
}

}  // namespace

CaseFields random_case(const std::string& op, Random& random, int64_t scale) {
  CaseFields fields;
  while (!internal::to_status([&] { fields = any_case(op, random, scale); }).ok()) {
  }
  return fields;
}

CaseFields random_layer(Random& random) {
  const auto any_layer = [&random] {
    const int64_t side = random.pick<int64_t>({4, 8, 8, 20, 40});
    const auto width = random.pick<int64_t>({1, 3, 3, 5});
    const auto pad = [&] { return random.one_in(3) ? random.between(0, width) : width / 2; };
    CaseFields fields = fields_of(fmt::format(
        "op=im2col shape={}x{}x{}x{} kernel={}x{} stride={} pad={},{},{},{} zero_point=9 dtype={}",
        random.between(1, 2), extent(random, 70), random.between(1, 8), random.between(1, side),
        random.one_in(4) ? random.between(1, 5) : width, width, pair(random, 2), pad(), pad(),
        pad(), pad(), random.pick<std::string>({"qasymm8", "f16", "f32"})));
    fields["layout"] = random.one_in(4) ? "nhwc" : "nchw";
    const internal::Problem dense = internal::parse_problem(fields);
    if (internal::dense_bytes(dense.out) > 100000) internal::reject("too large");
    if (random.one_in(3)) add_view(fields, "in", dense.in, random);
    return fields;
  };
  CaseFields fields;
  while (!internal::to_status([&] { fields = any_layer(); }).ok()) {
  }
  return fields;
}

CaseFields random_first_layer(Random& random) {
  CaseFields fields = fields_of(fmt::format(
      "op=im2col shape={}x{}x{}x{} kernel={}x{} stride={}x{} dilation={} pad={},{},{},{} "
      "zero_point=9 layout={} dtype={}",
      random.between(1, 2), random.between(1, 4), random.between(13, 16), random.between(13, 130),
      random.between(1, 7), random.between(1, 7), random.between(1, 3), random.between(1, 3),
      pair(random, 2), random.between(0, 5), random.between(0, 5), random.between(0, 5),
      random.between(0, 5), random.one_in(3) ? "nhwc" : "nchw",
      random.pick<std::string>({"qasymm8", "f16", "f32"})));
  if (random.one_in(3)) add_view(fields, "in", internal::parse_problem(fields).in, random);
  return fields;
}

std::vector<CaseFields> awkward_cases() {
  std::vector<CaseFields> cases;
  for (const char* text : {
           "op=channel_shuffle shape=1x82x3x3 groups=2",
           "op=channel_shuffle shape=1x82x3x3 groups=2 layout=nhwc dtype=u8",
           "op=channel_shuffle shape=2x94x3x3 groups=47",
           "op=channel_shuffle shape=2x94x3x3 groups=47 layout=nhwc dtype=f16",
           "op=channel_shuffle shape=3x12x7x7 groups=4 dtype=u8 in_start=3",
           "op=flatten shape=2x1x3x757 dtype=u8 in_strides=2400,2400,761,1",
           "op=flip_weights shape=3x757x1x2 layout=nhwc dtype=u8",
           "op=flip_weights shape=2x3x1x757 dtype=f16",
           "op=convert_fc_weights shape=1x3x2x2 outputs=757 dtype=u8",
           "op=convert_fc_weights shape=1x757x1x3 outputs=1 dtype=f64",
           "op=permute shape=2x3x2x3x2x3x2x3 order=7,5,3,1,6,4,2,0 dtype=u8",
           "op=permute shape=301x307 order=1,0 dtype=u8 in_start=5 out_start=3",
           "op=permute shape=2x757x3 order=0,2,1 dtype=f16",
           "op=permute shape=37x41x7 order=1,0,2 dtype=u8",
           "op=im2col shape=1x2x3x757 kernel=3x3 pad=1,1,1,1 dtype=u8",
           "op=im2col shape=1x757x2x3 kernel=2x2 bias=true dtype=bf16",
           "op=im2col shape=1x96x5x6 kernel=3x3 pad=1,1,1,1 dtype=qasymm8 zero_point=165",
           "op=im2col shape=2x3x19x20 kernel=7x7 stride=2x2 pad=3,3,3,3 layout=nhwc dtype=u8",
           "op=im2col shape=2x40x6x6 kernel=1x1 stride=2x2 dtype=f16",
           "op=im2col shape=2x3x13x15 kernel=3x3 pad=6,6,6,6 dilation=6x6 dtype=u8 in_start=1",
           "op=im2col shape=3x5x4x7 kernel=4x7 dtype=u8",
           "op=im2col shape=1x3x5x6 kernel=1x2 pad=4,0,0,3 dtype=s64",
           "op=im2col shape=3x5x4x7 kernel=4x7 bias=true dtype=f64",
           "op=im2col shape=1x1x1x1 kernel=2x2 pad=9,9,9,9 dtype=qasymm8_signed zero_point=-7",
       }) {
    cases.push_back(fields_of(text));
  }
  return cases;
}

CaseFields fields_of(const std::string& text) {
  CaseFields fields;
  for (const std::string_view word : internal::split(text, " ")) {
    const std::vector<std::string_view> sides = internal::split(word, "=");
    fields.emplace(sides.at(0), sides.at(1));
  }
  return fields;
}

std::string text_of(const CaseFields& fields) {
  std::string text;
  for (const auto& [name, value] : fields) text += fmt::format("{}={} ", name, value);
  return text;
}

CaseData::CaseData(const internal::Problem& problem, Random& random, int64_t guard)
    : input(random_bytes(problem.in.buffer_bytes(), random)),
      poisoned(random_bytes(problem.out.buffer_bytes() + guard, random)),
      expected(poisoned) {
  internal::run_reference(problem, input.data(), expected.data());
}

int effort(int usual) {
  const char* factor = std::getenv("LWSTUNE_TEST_EFFORT");
  return factor == nullptr ? usual
                           : static_cast<int>(std::ceil(usual * internal::parse_number(factor)));
}

}  // namespace lwstune::testing
