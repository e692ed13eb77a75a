#include "capture/suite/captured_sources.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <filesystem>

#include "base/text.h"

namespace lwstune::internal::inline capture {
namespace {

constexpr size_t kHashDigitsInName = 8;

std::string plain_name(std::string name) {
  constexpr size_t kLongest = 64;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return name.substr(0, kLongest);
}

// A program's files are put in one folder, so each #include is given its file's new name.
std::string with_new_names(const SourceFile& file, const std::vector<std::string>& names) {
  std::string text = file.text;
  for (auto link = file.links.rbegin(); link != file.links.rend(); ++link)
    text.replace(link->at, link->length, '"' + names.at(link->file) + '"');
  return text;
}

std::string offset_prelude(const Extent& offset) {
  return fmt::format(
      "// The program launched this kernel with a global offset, which a suite does not have.\n"
      "size_t lwstune_offset(uint axis) {{\n"
      "  return axis == 0 ? {} : axis == 1 ? {} : axis == 2 ? {} : 0;\n"
      "}}\n"
      "size_t lwstune_global_id(uint axis) {{ return get_global_id(axis) + lwstune_offset(axis); "
      "}}\n"
      "#define get_global_offset lwstune_offset\n"
      "#define get_global_id lwstune_global_id\n",
      offset[0], offset[1], offset[2]);
}

}  // namespace

Json CapturedSources::describe(const ProgramText& program, const Site& site,
                               std::set<std::string>& files) {
  std::string all_text;
  for (const SourceFile& file : program.files) all_text += hash_text(file.text);
  const std::string hash = hash_text(all_text).substr(0, kHashDigitsInName);
  const std::string& stem = stems_.emplace(all_text, plain_name(site.kernel)).first->second;

  std::vector<std::string> names;
  for (const SourceFile& file : program.files) {
    const bool is_header = !file.name.empty();
    const std::string own = is_header ? plain_name(std::filesystem::path(file.name).stem()) : stem;
    std::string name = own + (is_header ? ".h" : ".cl");
    if (std::ranges::count(names, name) > 0)
      name.insert(own.size(), fmt::format(".{}", names.size()));
    names.push_back(name);
  }
  Json sources = Json::array();
  const auto add = [&](const std::string& name, const std::string& text) {
    return *files.insert(folder_.add_source(fmt::format("{}-{}/{}", stem, hash, name), text)).first;
  };
  if (const Extent& offset = site.shape.offset; offset != Extent{}) {
    sources.push_back(add(fmt::format("offset-{}x{}x{}.cl", offset[0], offset[1], offset[2]),
                          offset_prelude(offset)));
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string path = add(names[i], with_new_names(program.files[i], names));
    if (program.files[i].name.empty()) sources.push_back(path);
  }
  Json fields{{"source", sources.size() == 1 ? sources[0] : sources}};
  if (!program.options.empty()) fields["options"] = program.options;
  return fields;
}

}  // namespace lwstune::internal::inline capture
