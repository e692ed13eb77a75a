// What lwstune and its library in another program tell each other.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal::inline capture {

// A global size, an offset or a local size. Axes that are not used, or not given, are 0.
using Extent = std::array<uint64_t, 3>;

// Hashes are part of the names of captured cases, so what goes into them must never change.
uint64_t digest(std::string_view bytes);
// 16 digits.
std::string hexadecimal(uint64_t value);
// Files are named by their contents, so one launch's output is stored once as the next one's input.
std::string data_file_name(std::string_view bytes);

struct DeviceNames {
  std::string name;
  std::string vendor;
  std::string driver;
  std::string version;
  uint64_t compute_units = 0;

  void fields(auto& io) { io(name, vendor, driver, version, compute_units); }
  bool operator==(const DeviceNames&) const = default;
};

struct SourceFile {
  // An #include: where the name and its quotes are in the text, and the file that they led to.
  struct Link {
    uint64_t at;
    uint64_t length;
    uint64_t file;
  };
  std::string name;  // empty for text that the program passed in
  std::string text;
  std::vector<Link> links{};

  void fields(auto& io) { io(name, text, links); }
};

// What a program was compiled from.
struct ProgramText {
  uint64_t id = 0;
  std::vector<SourceFile> files;     // empty where the source is not known
  std::string options;               // without -I
  std::vector<std::string> folders;  // those of -I, as absolute paths
  std::string doubt;                 // why the files may not be what the compiler read

  void fields(auto& io) { io(id, files, options, folders, doubt); }
  // Whether its links are in order, and within its files.
  bool is_sound() const;
};

// Launches of one shape are one case, whatever their buffers and scalars hold.
struct LaunchShape {
  uint64_t kernel = 0;  // a hash of its name and its program's id
  uint64_t axes = 0;
  Extent global{};
  Extent offset{};
  Extent local{};
  uint64_t aliasing = 0;  // a hash of which arguments share memory

  // Of 48 bits, to fit in a name.
  uint64_t key() const;
};

// A shape's key on one device and driver.
uint64_t site_key(uint64_t shape_key, uint64_t device_digest);
uint64_t digest(const DeviceNames& device);

// Launches of one shape on one device.
struct Site {
  uint64_t key = 0;
  DeviceNames device;
  uint64_t program = 0;
  uint64_t has_source = 0;
  std::string options;
  std::string kernel;
  LaunchShape shape;

  void fields(auto& io) { io(key, device, program, has_source, options, kernel, shape); }
};

// What a driver's compiler adds to a program.
struct CompilerFacts {
  std::string added_options;  // from the environment
  // Names that the program's conditionals test. One that is in neither list may be defined.
  std::vector<std::string> defined{};
  std::vector<std::string> undefined{};

  void fields(auto& io) { io(added_options, defined, undefined); }
};

// What it takes, besides its source, to judge whether a site's local size may change.
struct SiteFacts {
  uint64_t site = 0;
  CompilerFacts compiler;
  std::vector<uint64_t> memory_of;  // for each argument, the first that it shares memory with

  void fields(auto& io) { io(site, compiler, memory_of); }
};

constexpr size_t kMostAddressArgs = 64;

// A hash of the `value` of each argument that has a bit in `mask`. It is 0 for none.
uint32_t digest_of_values(const auto& args, uint64_t mask) {
  uint64_t hash = 0;
  for (size_t i = 0; mask != 0 && i < args.size(); ++i, mask >>= 1) {
    if ((mask & 1) != 0) hash = site_key(digest(args[i].value), hash) | 1;
  }
  return static_cast<uint32_t>(hash);
}

// How much a launch's data can show about a wrong candidate.
enum class Evidence : uint32_t { kNotCaptured, kNothingChanged, kConstantOutput, kVariedOutput };

enum class Reply : uint32_t { kUndecided, kYes, kNo };

// A site's counters, which all processes update in place.
struct Tally {
  std::atomic<uint64_t> launches;

  // A timed launch's weight is the number of launches that it stands for.
  std::atomic<uint64_t> timed;
  std::atomic<uint64_t> weight;
  std::atomic<uint64_t> weighted_ns;
  std::array<std::atomic<uint64_t>, 64> sample_ns;  // a uniform sample of the timed launches

  std::atomic<uint64_t> hits;
  std::atomic<uint64_t> refusals;
  std::atomic<uint32_t> hit_values;  // those of the TunedSize that last hit or was refused

  std::atomic<uint32_t> has_facts;
  std::atomic<uint64_t> address_args;  // as in KernelVerdict; set before the answer
  std::atomic<Reply> is_size_free;

  std::atomic<Reply> is_wanted;
  std::atomic<uint32_t> is_capturing;
  std::atomic<Evidence> evidence;
};

struct CapturedArg {
  enum class Kind : uint32_t { kValue, kNoValue, kBuffer, kImage, kSampler };
  struct Image {
    uint64_t type, order, channel_type, width, height, depth;  // as OpenCL numbers them
  };
  struct Sampler {
    uint32_t normalized, addressing, filter;
  };

  Kind kind = Kind::kValue;
  // What was passed. Only the kernel's signature can tell a number from an equal handle.
  uint64_t size = 0;
  std::string value;

  uint64_t bytes = 0;
  uint64_t flags = 0;
  uint64_t same_as = 0;   // the first argument with this memory
  uint32_t overlaps = 0;  // with part of another argument
  std::string before;     // files in the data folder; an empty name stands for zeros
  std::string after;
  Image image{};
  Sampler sampler{};

  void fields(auto& io) {
    io(kind, size, value, bytes, flags, same_as, overlaps, before, after, image, sampler);
  }
  bool is_memory() const { return kind == Kind::kBuffer || kind == Kind::kImage; }
};

struct CapturedLaunch {
  uint64_t site = 0;
  Evidence evidence = Evidence::kNotCaptured;
  std::string failure;  // why it is not captured
  std::vector<CapturedArg> args;

  void fields(auto& io) { io(site, evidence, failure, args); }
};

struct TunedSize {
  uint64_t site;
  uint64_t values;  // digest_of_values() of the arguments that decide where the kernel stores
  Extent local;     // all 0 leaves it to the driver
};

// What the library is to do.
struct Orders {
  enum class Timing : uint32_t { kNone, kSampled, kEveryLaunch };
  Timing timing = Timing::kNone;
  std::vector<TunedSize> tuned;  // in the order of their sites
  uint32_t applies = 0;

  std::string data_folder;  // empty unless it captures
  uint64_t max_data_bytes = 0;
  uint32_t asks_first = 0;  // it waits for Tally::is_wanted
  uint32_t refuses_unknown_binaries = 0;

  std::string binaries_folder;  // has the ProgramText of each binary that a program has taken
  std::string macros_folder;    // has what drivers have said of their macros

  void fields(auto& io) {
    io(timing, tuned, applies, data_folder, max_data_bytes, asks_first, refuses_unknown_binaries,
       binaries_folder, macros_folder);
  }
  bool times() const { return timing != Timing::kNone; }
  bool captures() const { return !data_folder.empty(); }
};

}  // namespace lwstune::internal::inline capture
