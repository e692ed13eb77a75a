#include "backends/opencl/context.h"

#include "base/error.h"

namespace lwstune {

internal::ProgramCache& internal::ContextAccess::programs(const ClContext& context) {
  if (!context.programs_) reject("the ClContext has not been opened");
  return *context.programs_;
}

Status ClContext::open(cl_context context, cl_device_id device) {
  return open(context, device, "");
}

Status ClContext::open(cl_context context, cl_device_id device, const std::string& binaries,
                       int64_t most_bytes) {
  return internal::to_status([&] {
    if (most_bytes < 0) internal::reject("the size of the folder of binaries is negative");
    auto programs = std::make_shared<internal::ProgramCache>(context, device);
    if (!binaries.empty()) programs->keep_binaries(binaries, most_bytes);
    programs_ = std::move(programs);
  });
}

DeviceId ClContext::device_id() const { return programs_ ? programs_->device().id : DeviceId{}; }
size_t ClContext::cached_programs() const { return programs_ ? programs_->size() : 0; }
size_t ClContext::compiled_programs() const { return programs_ ? programs_->compilations() : 0; }

}  // namespace lwstune
