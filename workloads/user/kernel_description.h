// A user's kernel as a suite describes it, with one value for each size.
#pragma once

#include <array>
#include <optional>

#include "base/json.h"
#include "kernels/core/variant.h"
#include "lwstune/tensor.h"
#include "workloads/user/expression.h"

namespace lwstune::internal {

// What expressions call the local size.
constexpr std::array<const char*, 3> kLocalSizeNames{"LWS_X", "LWS_Y", "LWS_Z"};

// What a buffer holds before a launch.
struct Contents {
  enum class Kind { kPoison, kRandom, kConstant, kRange, kFile };
  Kind kind = Kind::kRandom;
  double least = 0;  // the constant, or the range [least, end)
  double end = 0;
  std::string file{};
};

struct KernelArg {
  enum class Kind { kScalar, kLocal, kIn, kOut, kInOut };
  Kind kind = Kind::kScalar;
  DataType type = DataType::kF32;

  // A scalar is a number, or an expression; a vector is several.
  struct Value {
    long double number = 0;
    std::optional<Expression> expression{};
  };
  std::vector<Value> values{};
  std::optional<Expression> local_count{};

  int64_t bytes = 0;  // of a buffer
  Contents init{};
  std::string expected{};  // a file
  std::optional<double> tolerance{};

  bool is_buffer() const { return kind != Kind::kScalar && kind != Kind::kLocal; }
  bool is_written() const { return kind == Kind::kOut || kind == Kind::kInOut; }
};

// A kernel, and how to launch it.
struct KernelProgram {
  std::string kernel;
  std::string text;     // with a #line that names the user's file
  std::string options;  // all but the parameters
  std::string hash;
  std::vector<std::string> files;  // the source, and what it includes
  std::string build_folder;        // empty where the working folder can do no harm
  std::vector<Expression> global;
  std::vector<Expression> local;  // empty where the local size is free
};

// Its expressions name the sizes, the parameters and the local size, in that order.
struct KernelDescription {
  std::string config_id;
  Params sizes;
  std::vector<Knob> params;
  std::vector<Expression> constraints;
  KernelProgram program;
  std::optional<KernelProgram> reference;
  bool bounds_checked = false;
  std::vector<KernelArg> args;
  double tolerance = 0;
  double flops = 0;
  double bytes = 0;
  std::vector<std::string> defined_sizes;  // those that reach the kernel
  size_t skipped_baselines = 0;            // settings that build, but whose launch has failed
  std::string why_skipped{};
};

// The argument's own, or else the case's. That is for the floats, where there are any.
double tolerance_of(const KernelDescription& description, const KernelArg& output);

// Of the launch, the arguments and, if asked for, the constraints.
std::vector<const Expression*> expressions_of(const KernelDescription& description,
                                              bool with_constraints);

// Reads the files that the case names, but needs no device. A failure names the field.
KernelDescription parse_kernel_description(const Json& item, const std::string& folder);

}  // namespace lwstune::internal
