// What an op's folder provides. Nothing outside that folder tells one op from another.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "kernels/cpu/plan.h"
#include "kernels/opencl/plan.h"
#include "lwstune/ops.h"
#include "spec/values/view.h"

namespace lwstune::internal {

class OpDef;

// A valid case. Its views are canonical.
struct Problem {
  const OpDef* def;
  Op op;
  TensorInfo in;
  TensorInfo out;
  std::string config_id;
};

// A parameter as suites and `run` name it.
struct Field {
  std::string name;
  std::string form;  // "N", "HxW" or the like, with one part for each number; empty for a flag
  std::string help;
};

// For an op that takes its shape as it is, in memory order, and has no layout.
constexpr size_t kAnyRank = 0;

struct OpSummary {
  std::string name;
  std::string description;
  std::vector<Field> fields;
  size_t input_rank = 4;
  bool transforms_weights = false;
};

class OpDef {
 public:
  explicit OpDef(OpSummary summary) : summary_(std::move(summary)) {}
  virtual ~OpDef() = default;

  const OpSummary& summary() const { return summary_; }

  // Turns a case's fields and the image that its shape describes into the library's op and input.
  virtual void adapt_case(Op& /*op*/, TensorInfo& /*input*/) const {}

  // Checks the parameters.
  virtual std::vector<int64_t> output_shape(const Op& op, const TensorInfo& in) const = 0;
  // The config_id of the dense case.
  virtual std::string id(const Op& op, const TensorInfo& in) const = 0;
  virtual int64_t needed_input_bytes(const Problem& problem) const {
    return dense_bytes(problem.in);
  }

  // Writes one index of the output's outermost dimension, in the plainest way.
  virtual void reference(const Problem& problem, const std::byte* in, std::byte* out,
                         int64_t outer) const = 0;

  virtual ClSpace cl_variants(const Problem& problem, const DeviceLimits& limits) const = 0;
  // Those, in programs that the device can compile.
  ClSpace cl_space(const Problem& problem, const DeviceLimits& limits) const;
  virtual CpuSpace cpu_space(const Problem& problem) const = 0;

  // False for another case's winner that is legal here, but won by a fast path that does not apply.
  virtual bool is_worth_borrowing(const Problem& /*problem*/,
                                  const LaunchConfig& /*config*/) const {
    return true;
  }

  // All that the op has on "opencl" or on "cpu". Each case has those that apply to it.
  virtual std::vector<std::string> variant_names(std::string_view backend) const = 0;

  // The text of the kernels. A database entry is stale when its hash has changed.
  virtual std::string cl_source() const = 0;
  virtual std::string cpu_source() const = 0;

 private:
  OpSummary summary_;
};

// The parameter's `count` numbers, each at least `least`; `fallback` if it is absent and has one.
std::vector<int64_t> parameter(const Op& op, const std::string& name, size_t count, int64_t least,
                               const std::vector<int64_t>& fallback = {});

// "<op>_<layout>_<dtype>_<NxCxHxW>".
std::string id_prefix(const Op& op, Layout layout, DataType dtype, Nchw extents);

}  // namespace lwstune::internal
