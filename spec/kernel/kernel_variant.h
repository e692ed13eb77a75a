// One implementation of a user's case: a program, its parameters, and the kernels to run in turn.
#pragma once

#include <array>
#include <functional>
#include <set>

#include "base/diagnostic.h"
#include "spec/kernel/kernel_arg.h"
#include "spec/kernel/kernel_program.h"
#include "spec/kernel/parameter.h"

namespace lwstune::internal::inline spec {

// What expressions call the first stage's local size, which is the LaunchConfig's.
constexpr std::array<const char*, 3> kLocalSizeNames{"LWS_X", "LWS_Y", "LWS_Z"};

// All are but those of a later stage's local size.
inline bool is_macro(const Parameter& parameter) {
  return parameter.name.find('.') == std::string::npos;
}

struct KernelStage {
  std::string kernel;
  std::vector<Expression> global;
  std::vector<Expression> local;        // empty where the local size is free
  bool leaves_local_to_driver = false;  // and then it is not searched
  bool bounds_checked = false;
  std::vector<size_t> args;  // places among the variant's
  // A later stage whose global size or local memory follows LWS_X must run at that size.
  bool shares_local_size = false;
  // Of its local arguments. Only a family's description, which lacks their types, has this.
  std::optional<Expression> local_bytes{};
};

// Its expressions' variables are the sizes, the parameters and the local size, in that order.
struct KernelVariant {
  std::string name;
  std::vector<PathStep> context;  // such as "variant 'tiled'"; empty for a case with none
  Params sizes;
  std::vector<Parameter> params;
  std::vector<Macro> macros;
  // Flags that the source needs a value for. Any other is left undefined when it is false.
  std::set<std::string> zero_when_false;
  std::vector<Expression> constraints;
  Params defaults;
  std::optional<LocalSize> default_local_size;
  KernelProgram program;
  std::vector<KernelArg> args;
  std::vector<KernelStage> stages;
  bool has_stages_field = false;
  // For a C or C++ function, as it is called: "dsp::fir<TAPS>". Its one stage has the plain name.
  std::string function{};
  std::optional<size_t> result{};  // the place among `args` of a buffer for what that returns
  // A program made this launch, so its local size is legal, and its output must keep every bit.
  bool is_captured = false;
  // Groups up to the device's limit are launched, whatever limit the driver gives for the kernel.
  bool tries_large_groups = false;

  bool is_function() const { return !function.empty(); }
  // Runs `action`, naming the variant, or the stage, in any failure.
  void within(const std::function<void()>& action) const;
  void within_stage(size_t stage, const std::function<void()>& action) const;
  // Leaves a later stage's local size to the driver, or to its kernel.
  void stop_searching_local_size(size_t stage);
};

// `item` has all the variant's fields, its own and the case's. A failure names the field.
KernelVariant parse_kernel_variant(const Json& item, const Params& sizes,
                                   const ReadOptions& options);

// Each takes time and memory, so this fails where a case has too many. Returns `so_far` plus those
// of `parameter`.
size_t count_values(size_t so_far, const Parameter& parameter);

// The sizes, and the device's limits.
ParseContext context_of(const Params& sizes, const ReadOptions& options);

// Of the launches, the arguments, the macros and, if asked for, the constraints.
std::vector<const Expression*> expressions_of(const KernelVariant& variant, bool with_constraints);
bool uses_local_size(const Expression& expression);

}  // namespace lwstune::internal::inline spec
