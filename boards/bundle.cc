#include "boards/bundle.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace lwstune::internal::inline boards {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLauncher =
#include "boards/launcher.sh.inc"
    ;

// For each path in the bundle, where the file is here. tools/bundle makes the same layout.
using BundleFiles = std::map<std::string, fs::path>;

void add_library(BundleFiles& files, const fs::path& library) {
  const std::string name = library.filename();
  const std::string stem = name.substr(0, name.find('.'));
  if (name.starts_with("ld-") || name == "ld.so") {
    files["runtime/ld.so"] = library;
  } else if (stem == "libc") {
    // A driver that was built against an older C library asks for the others.
    for (const char* part : {"libc.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"}) {
      files[std::string("runtime/") + part] = library.parent_path() / part;
    }
  } else {
    const bool system = stem == "libm" || stem == "libstdc++" || stem == "libgcc_s" ||
                        stem == "libdl" || stem == "libpthread" || stem == "librt";
    files[(system ? "runtime/" : "lib/lwstune/") + name] = library;
  }
}

BundleFiles own_files() {
  const fs::path program = fs::canonical(own_program());
  const bool launched = own_program() != "/proc/self/exe";
  BundleFiles files{{"bin/lwstune", launched ? program.parent_path() / "bin/lwstune" : program}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* into) {
        // The program and the vDSO have no path here.
        const fs::path library = info->dlpi_name;
        if (library.has_parent_path()) add_library(*static_cast<BundleFiles*>(into), library);
        return 0;
      },
      &files);
  return files;
}

std::string archive_of(const BundleFiles& files) {
  const TemporaryFolder stage;
  const fs::path top = stage.path() + "/lwstune";
  for (const auto& [name, source] : files) {
    fs::create_directories((top / name).parent_path());
    fs::copy_file(source, top / name);
  }
  replace_file(top / "lwstune", kLauncher);
  fs::permissions(top / "lwstune", fs::perms(0755));
  Finished tar =
      run_to_end({"tar", "-czf", "-", "--owner=0", "--group=0", "-C", stage.path(), "lwstune"});
  if (tar.code != 0)
    fail(StatusCode::kDeviceError, "cannot pack this program: {}", trimmed(tar.err));
  return std::move(tar.out);
}

Bundle own_bundle() {
  const BundleFiles files = own_files();
  std::string hashes(kLauncher);
  for (const auto& [name, source] : files) hashes += hash_text(read_file(source, INT64_MAX));
  return {hash_text(hashes), [files] { return archive_of(files); }};
}

std::vector<fs::path> usual_folders() {
  // As it was started, which in a checkout is bazel-bin/cli/lwstune.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const fs::path started = fs::absolute(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
  const fs::path real = fs::canonical(own_program());
  if (started.parent_path().parent_path().filename() == "bazel-bin") {
    return {(started.parent_path() / "../../dist").lexically_normal()};
  }
  return {real.parent_path().parent_path() / "share/lwstune/bundles",
          real.parent_path().parent_path()};
}

}  // namespace

Bundle bundle_for(const std::string& machine, const std::string& given) {
  utsname system{};
  uname(&system);
  if (given.empty() && machine == system.machine) return own_bundle();
  if (given.empty() && machine != "aarch64" && machine != "x86_64") {
    fail(StatusCode::kDeviceError,
         "its kernel is for {}; there are bundles only for 64-bit kernels, aarch64 and x86_64. A "
         "32-bit userland on one of those can run them",
         machine);
  }
  const std::string name = fmt::format("lwstune-bundle-{}.tar.gz", machine);
  std::vector<std::string> places;
  for (const fs::path& place : given.empty() ? usual_folders() : std::vector<fs::path>{given}) {
    const std::string& path =
        places.emplace_back(place == given && !fs::is_directory(place) ? place : place / name);
    if (file_size(path) < 0) continue;
    const std::string bytes = read_file(path, INT64_MAX);
    return {hash_text(bytes), [bytes] { return std::string(bytes); }};
  }
  reject(
      "its processor is {0}, and there is no {1}. `tools/bundle {0}` builds it, and --bundle names "
      "one",
      machine, join(places, " or "));
}

}  // namespace lwstune::internal::inline boards
