#include "base/error.h"
#include "kernels/problem.h"
#include "lwstune/runtime.h"

namespace lwstune {
namespace {

template <class Configure>
Status configure_from(const Database& database, const DeviceId& device, const Op& op,
                      const TensorInfo& input, const TensorInfo& output, Answer* answer,
                      Configure configure) {
  using namespace internal;
  return to_status([&] {
    const Problem problem = make_problem(op, input, output);
    const Answer found = database.find_usable(
        device, problem.config_id, source_hash(*problem.def, device.backend),
        [&](const LaunchConfig& config) { return configure(&config).ok(); },
        [&](const LaunchConfig& config) {
          return problem.def->is_worth_borrowing(problem, config);
        });
    if (!found) require(configure(nullptr));
    if (answer != nullptr) *answer = found;
  });
}

}  // namespace

Status configure_tuned(ClOp& target, const Database& database, const ClContext& context,
                       const Op& op, const TensorInfo& input, TensorInfo& output, Answer* answer) {
  return configure_from(database, context.device_id(), op, input, output, answer,
                        [&](const LaunchConfig* config) {
                          return target.configure(context, op, input, output, config);
                        });
}

Status configure_tuned(CpuOp& target, const Database& database, const Op& op,
                       const TensorInfo& input, TensorInfo& output, Answer* answer) {
  return configure_from(
      database, cpu_device_id(), op, input, output, answer,
      [&](const LaunchConfig* config) { return target.configure(op, input, output, config); });
}

}  // namespace lwstune
