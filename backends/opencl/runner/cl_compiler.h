#pragma once

#include "backends/backend.h"
#include "backends/opencl/program_cache.h"

namespace lwstune::internal::inline backends {

class ClCompiler final : public Compiler {
 public:
  explicit ClCompiler(cl_device_id device) : programs_(create_context(device).get(), device) {}

  std::string compile(const ProgramSource& program) override {
    programs_.clear();
    return programs_.binary(program);
  }

 private:
  ProgramCache programs_;
};

}  // namespace lwstune::internal::inline backends
