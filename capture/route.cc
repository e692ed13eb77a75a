#include "capture/route.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "backends/opencl/api.h"
#include "base/error.h"
#include "base/text.h"
#include "capture/journal/journal.h"

namespace lwstune::internal::inline capture {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLayersVariable = "OPENCL_LAYERS";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string in_front(const std::string& first, const std::string& rest) {
  return rest.empty() ? first : first + ":" + rest;
}

// In a package, in a bundle that its launcher started, or in a build.
std::string find_own_library(const char* installed, const char* built) {
  const fs::path folder = fs::canonical(own_program()).parent_path();
  for (const fs::path& path :
       {folder.parent_path() / "lib/lwstune" / installed, folder / "lib/lwstune" / installed,
        folder.parent_path() / "capture/library" / built}) {
    if (file_size(path.string()) > 0) return path;
  }
  fail(StatusCode::kDeviceError, "{} is missing; it belongs in {}", installed,
       (folder.parent_path() / "lib/lwstune").string());
}

// A bundle can run where the system's C library is too old for a library in another program.
void require_loadable(const std::string& library) {
  const Descriptor errors = memory_file();
  Subprocess shell({"/bin/sh", "-c", ":"},
                   {.descriptors = {-1, -1, errors.get()}, .variables = {{"LD_PRELOAD", library}}});
  if (shell.wait().as_shell_code() == 0) return;
  fail(StatusCode::kDeviceError, "programs on this system cannot load lwstune's library: {}",
       trimmed(contents_of(errors)));
}

// The file that a program gets for this name. Empty where there is none.
std::string library_named(const std::string& name) {
  void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return "";
  const link_map* map = nullptr;
  std::error_code error;
  std::string path = dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0
                         ? fs::canonical(map->l_name, error)
                         : "";
  dlclose(library);
  return path;
}

bool loads_layers(const std::string& library) {
  // Loaders are small. A driver may be a gigabyte.
  constexpr int64_t kLargestLoader = 8 << 20;
  const std::string bytes =
      file_size(library) <= kLargestLoader ? read_file(library, kLargestLoader) : "";
  return bytes.find(kLayersVariable) != std::string::npos &&
         bytes.find("clInitLayer") != std::string::npos;
}

struct RealLibrary {
  std::string path;
  std::vector<std::string> names{};  // that lead to it, or to nothing
};

// One that cannot load layers is preferred, since only the stand-in can serve it.
RealLibrary find_real_library() {
  const std::vector<std::string> names{"libOpenCL.so.1", "libOpenCL.so"};
  if (const std::string named = variable("LWSTUNE_OPENCL_LIBRARY"); !named.empty()) {
    const std::string path = library_named(named);
    if (path.empty()) reject("LWSTUNE_OPENCL_LIBRARY: {} cannot be loaded", named);
    return {path, names};
  }
  const std::vector<std::string> paths{library_named(names[0]), library_named(names[1])};
  RealLibrary real{paths[0]};
  if (real.path.empty() ||
      (!paths[1].empty() && loads_layers(real.path) && !loads_layers(paths[1])))
    real.path = paths[1];
  if (real.path.empty()) std::ignore = to_status([&] { real.path = cl_library_path(); });
  for (size_t i = 0; i < names.size(); ++i) {
    if (paths[i].empty() || paths[i] == real.path) real.names.push_back(names[i]);
  }
  return real;
}

}  // namespace

Route::Route(Via via, const Warn& warn) {
  if (via == Via::kAuto || via == Via::kLayer) add_layer();
  if (via == Via::kLayer) return;
  const RealLibrary real = find_real_library();
  if (via != Via::kAuto) {
    if (real.path.empty()) fail(StatusCode::kDeviceError, "--via: there is no OpenCL library");
    add_stand_in(real.path, real.names, via == Via::kPreload);
    return;
  }
  if (real.path.empty() || loads_layers(real.path)) return;
  // A program that was linked with a vendor's library asks for it by the vendor's name.
  const bool has_own_name = !fs::path(real.path).filename().string().starts_with("libOpenCL.");
  const Status status = to_status([&] { add_stand_in(real.path, real.names, has_own_name); });
  if (!status.ok()) warn("the stand-in cannot be used: " + status.message());
}

std::string Route::link_to(const std::string& file, const std::string& name) {
  if (!links_) links_.emplace();
  if (links_->path().find_first_of(": ;") != std::string::npos)
    reject("TMPDIR: a library's path cannot hold a space or a colon, as {} does", links_->path());
  std::string link = links_->path() + "/" + name;
  if (symlink(file.c_str(), link.c_str()) != 0) fail_io(link, "create");
  return link;
}

void Route::add_layer() {
  std::string layer = find_own_library(kLayerName, kLayerName);
  if (layer.find_first_of(": ") != std::string::npos) layer = link_to(layer, kLayerName);
  require_loadable(layer);
  // The last is nearest to the program. Another lwstune may have started this one.
  const std::string others = variable(kLayersVariable);
  std::string layers;
  for (const std::string_view other : split(others, ":")) {
    if (!other.empty() && !other.ends_with(kLayerName)) layers.append(other).append(":");
  }
  variables_[kLayersVariable] = layers + layer;
}

void Route::add_stand_in(const std::string& real, const std::vector<std::string>& names,
                         bool preload) {
  const std::string stand_in = find_own_library("stand-in/libOpenCL.so", "liblwstune_stand_in.so");
  std::string link;
  for (const std::string& name : names) link = link_to(stand_in, name);
  require_loadable(link);
  const std::string outer = variable(kStandInVariable);
  variables_[kStandInVariable] = fs::equivalent(real, stand_in) ? outer : real;
  variables_["LD_LIBRARY_PATH"] = in_front(links_->path(), variable("LD_LIBRARY_PATH"));
  // Last, since a sanitizer's library must be first.
  const std::string others = variable("LD_PRELOAD");
  if (preload) variables_["LD_PRELOAD"] = others.empty() ? link : others + ":" + link;
}

std::string Route::advice() const {
  std::string text = "It may not use OpenCL, or start its work with the environment cleared.";
  if (!variables_.contains(kStandInVariable)) {
    text +=
        " It may have an OpenCL library of its own that loads no layers: name that in "
        "LWSTUNE_OPENCL_LIBRARY, or try --via stand-in.";
  } else if (!variables_.contains("LD_PRELOAD")) {
    text += " It may be linked with a library in a folder of its own: try --via preload.";
  }
  return text +
         " A program that opens a driver by its path or its vendor's name, or that is linked "
         "statically, setuid or 32-bit, cannot be followed.";
}

}  // namespace lwstune::internal::inline capture
