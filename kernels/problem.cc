#include "kernels/problem.h"

#include "base/numbers.h"
#include "base/text.h"
#include "kernels/cpu/threads.h"
#include "spec/values/data_type.h"

namespace lwstune {
namespace internal {
namespace {

std::string view_suffix(const char* side, const TensorInfo& view) {
  if (is_dense(view) && view.start == 0) return "";
  return fmt::format("_{}{}a{}", side, join(view.strides, "x"), start_alignment(view));
}

TensorInfo checked_output(const TensorInfo& given, const TensorInfo& wanted) {
  TensorInfo view = canonical_view(given, wanted.shape.size());
  if (view.shape != wanted.shape) {
    reject("its shape is {}, but must be {}", join(given.shape, "x"), join(wanted.shape, "x"));
  }
  if (view.dtype != wanted.dtype) {
    reject("its type is {}, but must be {}", traits(view.dtype).name, traits(wanted.dtype).name);
  }
  if (view.layout != wanted.layout) reject("its layout must be {}", layout_name(wanted.layout));
  if (view.quantization != wanted.quantization) reject("its quantisation must be the input's");
  check_distinct_elements(view);
  return view;
}

}  // namespace

Problem make_problem(const Op& op, const TensorInfo& input, const TensorInfo& output) {
  const OpDef& def = op_named(op.name);
  Problem problem{&def, op, {}, {}, {}};
  problem.op.name = def.summary().name;
  const bool is_image = def.summary().input_rank != kAnyRank;
  const size_t rank = is_image ? def.summary().input_rank : input.shape.size();
  problem.in = in_context("the input", [&] { return canonical_view(input, rank); });
  const TensorInfo wanted{.shape = def.output_shape(problem.op, problem.in),
                          .dtype = input.dtype,
                          .layout = is_image || output.shape.empty() ? input.layout : output.layout,
                          .quantization = input.quantization};
  problem.out = in_context("the output", [&] {
    return output.shape.empty() ? canonical_view(wanted, wanted.shape.size())
                                : checked_output(output, wanted);
  });
  problem.config_id = def.id(problem.op, problem.in) + view_suffix("in", problem.in) +
                      view_suffix("out", problem.out);
  return problem;
}

TensorInfo inferred_output(const Problem& problem, const TensorInfo& input) {
  TensorInfo output = problem.out;
  output.strides.clear();
  if (output.shape == problem.in.shape) output.shape = input.shape;
  return output;
}

void run_reference(const Problem& problem, const std::byte* in, std::byte* out) {
  const int64_t count = problem.out.shape[0];
  const int threads = count > 1 && dense_bytes(problem.out) > 4 * kMiB ? available_cores() : 1;
  Threads(threads).for_each_tile(count, ceil_div(count, 8 * int64_t{threads}), threads,
                                 [&](int64_t begin, int64_t end) {
                                   for (int64_t outer = begin; outer < end; ++outer) {
                                     problem.def->reference(problem, in, out, outer);
                                   }
                                 });
}

std::string source_hash(const OpDef& def, std::string_view backend) {
  return hash_text(backend == "cpu" ? def.cpu_source() : def.cl_source());
}

}  // namespace internal

Status validate(const Op& op, const TensorInfo& input, const TensorInfo& output) {
  return internal::to_status([&] { internal::make_problem(op, input, output); });
}

std::string config_id(const Op& op, const TensorInfo& input, const TensorInfo& output) {
  try {
    return internal::make_problem(op, input, output).config_id;
  } catch (const internal::Error&) {
    return "";
  }
}

}  // namespace lwstune
