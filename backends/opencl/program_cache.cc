#include "backends/opencl/program_cache.h"

#include <filesystem>
#include <numeric>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline backends {
namespace {

template <class Value>
std::vector<Value> per_device(cl_program program, cl_program_info what) {
  std::vector<Value> values(
      cl_query<cl_uint>("clGetProgramInfo", cl().GetProgramInfo, program, CL_PROGRAM_NUM_DEVICES));
  check_cl(
      cl().GetProgramInfo(program, what, values.size() * sizeof(Value), values.data(), nullptr),
      "clGetProgramInfo");
  return values;
}

// For as long as it lives, if a folder is given.
class WorkingFolder {
 public:
  explicit WorkingFolder(const std::string& folder) {
    if (folder.empty()) return;
    before_ = std::filesystem::current_path();
    std::filesystem::current_path(folder);
  }
  ~WorkingFolder() {
    std::error_code ignored;
    if (!before_.empty()) std::filesystem::current_path(before_, ignored);
  }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;

 private:
  std::filesystem::path before_;
};

}  // namespace

std::string binaries_of(cl_program program) {
  const auto sizes = per_device<size_t>(program, CL_PROGRAM_BINARY_SIZES);
  std::string all(std::accumulate(sizes.begin(), sizes.end(), size_t{0}), '\0');
  std::vector<char*> targets;
  targets.reserve(sizes.size());
  char* next = all.data();
  for (const size_t size : sizes) {
    targets.push_back(size > 0 ? next : nullptr);
    next += size;
  }
  check_cl(cl().GetProgramInfo(program, CL_PROGRAM_BINARIES, targets.size() * sizeof(char*),
                               targets.data(), nullptr),
           "clGetProgramInfo");
  return all;
}

ProgramCache::ProgramCache(cl_context context, cl_device_id device)
    : ProgramCache(context, describe_cl_device(device)) {}

ProgramCache::ProgramCache(cl_context context, ClDevice device) : device_(std::move(device)) {
  check_cl(cl().RetainContext(context), "clRetainContext");
  context_.reset(context);
}

Owned<cl_kernel> ProgramCache::create_kernel(const ProgramSource& source, const std::string& name) {
  const Program built = program(source);
  cl_int code = CL_SUCCESS;
  Owned<cl_kernel> kernel(cl().CreateKernel(built.get(), name.c_str(), &code));
  if (code == CL_INVALID_KERNEL_NAME) {
    throw Error(StatusCode::kBuildFailed,
                Diagnostic{.text = fmt::format(
                               "the source has no kernel '{}'; it has: {}", name,
                               cl_query<std::string>("clGetProgramInfo", cl().GetProgramInfo,
                                                     built.get(), CL_PROGRAM_KERNEL_NAMES)),
                           .cause = "no_such_kernel"});
  }
  check_cl(code, "clCreateKernel");
  return kernel;
}

// Only this cache's device was built for, so every other binary is empty.
std::string ProgramCache::binary(const ProgramSource& source) {
  return binaries_of(program(source).get());
}

void ProgramCache::adopt_binary(const ProgramSource& source, const std::string& binary) {
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  build_and_keep(cl_create("clCreateProgramWithBinary", cl().CreateProgramWithBinary, context(), 1,
                           &device_.handle, &size, &bytes, nullptr),
                 source);
}

bool ProgramCache::contains(const ProgramSource& source) const {
  const std::lock_guard lock(mutex_);
  return programs_.contains(source);
}

size_t ProgramCache::size() const {
  const std::lock_guard lock(mutex_);
  return programs_.size();
}

void ProgramCache::erase(const ProgramSource& source) {
  const std::lock_guard lock(mutex_);
  programs_.erase(source);
}

void ProgramCache::clear() {
  const std::lock_guard lock(mutex_);
  programs_.clear();
}

ProgramCache::Program ProgramCache::program(const ProgramSource& source) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto cached = programs_.find(source); cached != programs_.end()) {
      return cached->second;
    }
  }
  const char* text = source.text.c_str();
  const WorkingFolder folder(source.folder);
  return build_and_keep(cl_create("clCreateProgramWithSource", cl().CreateProgramWithSource,
                                  context(), 1, &text, nullptr),
                        source);
}

ProgramCache::Program ProgramCache::build_and_keep(Owned<cl_program> program,
                                                   const ProgramSource& source) {
  const cl_int code = cl().BuildProgram(program.get(), 1, &device_.handle, source.options.c_str(),
                                        nullptr, nullptr);
  if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS) {
    const auto log = cl_query<std::string>("clGetProgramBuildInfo", cl().GetProgramBuildInfo,
                                           program.get(), device_.handle, CL_PROGRAM_BUILD_LOG);
    if (code == CL_INVALID_BUILD_OPTIONS)
      fail(StatusCode::kBuildFailed, "the build options are not valid:\n{}", trimmed(log));
    throw Error(StatusCode::kBuildFailed,
                Diagnostic{.text = fmt::format("the kernel does not compile:\n{}", trimmed(log)),
                           .cause = "does_not_compile",
                           .facts = {{"log", std::string(trimmed(log))}}});
  }
  check_cl(code, "clBuildProgram");
  const std::lock_guard lock(mutex_);
  return programs_.try_emplace(source, std::move(program)).first->second;
}

}  // namespace lwstune::internal::inline backends
