#include "tests/fuzz/target.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/error.h"
#include "base/files.h"

namespace lwstune::internal::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRelease = "tests/released/0.3.0/";
const fs::path kTree = fs::current_path();

std::map<std::string, Target>& added() {
  static std::map<std::string, Target> all;
  return all;
}

// The process works in it from then on.
class PrivateFolder {
 public:
  PrivateFolder() {
    const char* given = std::getenv("TEST_TMPDIR");
    path_ = (given != nullptr ? given : fs::temp_directory_path()) / "lwstune-fuzz-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) fail_io(path_, "create");
    for (const std::string& folder : {kRelease + std::string("suites/own"), {"examples/kernels"}})
      fs::copy(folder, path_, fs::copy_options::recursive | fs::copy_options::skip_existing);
    // A T1 problem's generated data go there.
    setenv("XDG_CACHE_HOME", path_.c_str(), 1);
    fs::current_path(path_);
  }
  ~PrivateFolder() {
    std::error_code error;
    fs::remove_all(path_, error);
  }

 private:
  std::string path_;
};

}  // namespace

const std::map<std::string, Target>& targets() { return added(); }

bool add_target(std::string_view file, Target target) {
  return added().emplace(fs::path(file).stem(), target).second;
}

std::string refusal_of(const Target& target, std::string_view input) {
  static const PrivateFolder folder;
  // A string would hide a read just past its end.
  const std::vector<char> exact(input.begin(), input.end());
  try {
    target.read({exact.data(), exact.size()});
  } catch (const Error& error) {
    return std::string("refused: ") + error.what();
  }
  return "";
}

Seeds starting_inputs(const std::string& name) {
  Seeds inputs = targets().at(name).seeds();
  if (const fs::path found = kTree / "tests/fuzz/found" / name; fs::exists(found)) {
    for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(found), {}))
      inputs.push_back(file_in_tree(file));
  }
  return inputs;
}

std::string file_in_tree(const std::string& path) { return read_file(kTree / path, INT64_MAX); }

std::string released_file(const std::string& path) { return file_in_tree(kRelease + path); }

std::string written(const std::string& name, std::string_view contents) {
  std::ofstream(name, std::ios::binary) << contents;
  return name;
}

std::string confined(std::string_view input) {
  std::string text(input);
  const auto is_in_name = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 ||
                                text[at] == '_' || text[at] == '.');
  };
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    const bool may_be_root = rest[0] == '/' && (!is_in_name(at - 1) || text[at - 1] == 'I');
    if ((may_be_root && (is_in_name(at + 1) || rest.starts_with("/\""))) ||
        rest.starts_with("..") || rest.starts_with("\\u002"))
      text[at] = '_';
  }
  return text;
}

void attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error&) {
    return;
  }
}

}  // namespace lwstune::internal::fuzz
