// The folder in which built programs are kept.
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "backends/opencl/binary_folder.h"
#include "backends/opencl/program_cache.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
namespace fs = std::filesystem;

std::vector<fs::path> files_in(const std::string& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

TEST(BinaryFolder, NothingDamagedOrMisplacedIsGiven) {
  const BinaryFolder folder(scratch("a/b/"), 1000);
  folder.store("key", std::string("one\n\0two", 8));
  ASSERT_EQ(folder.load("key"), std::string("one\n\0two", 8));
  const fs::path file = files_in(scratch("a/b")).at(0);
  const std::string whole = contents_of(file);
  const auto is_given = [&](const std::string& bytes) {
    std::ofstream(file, std::ios::binary) << bytes;
    return folder.load("key").has_value();
  };
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    EXPECT_FALSE(is_given(changed) || is_given(whole.substr(0, at))) << at;
  }
  EXPECT_FALSE(is_given(whole + "x"));
  fs::remove(file);
  folder.store("other", "three");
  fs::rename(files_in(scratch("a/b")).at(0), file);
  EXPECT_FALSE(folder.load("key"));
  EXPECT_TRUE(is_given(whole));
}

TEST(BinaryFolder, ItIsPrivateOrElseUnused) {
  const std::string path = scratch("own");
  BinaryFolder(path, 1000).store("key", "one");
  const fs::path file = files_in(path).at(0);
  EXPECT_EQ(fs::status(path).permissions(), fs::perms(0700));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms(0600));
  chmod(file.c_str(), 0660);
  EXPECT_FALSE(BinaryFolder(path, 1000).load("key"));
  chmod(file.c_str(), 0600);
  chmod(path.c_str(), 0777);
  const BinaryFolder shared(path, 1000);
  shared.store("other", "two");
  EXPECT_FALSE(shared.load("key"));
  EXPECT_EQ(files_in(path).size(), 1);
}

TEST(BinaryFolder, TheLongestUnusedGoAndOtherFilesStay) {
  const BinaryFolder folder(scratch("own"), 3500);
  written("own/notes", std::string(9000, 'x'));
  for (const char* key : {"a", "b", "c"}) folder.store(key, std::string(1000, *key));
  for (const fs::path& file : files_in(scratch("own")))
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  EXPECT_TRUE(folder.load("a") && folder.load("c"));
  folder.store("d", std::string(1000, 'd'));
  folder.store("e", std::string(4000, 'e'));
  EXPECT_TRUE(folder.load("a") && folder.load("c") && folder.load("d"));
  EXPECT_FALSE(folder.load("b") || folder.load("e"));
  EXPECT_EQ(files_in(scratch("own")).size(), 4);
}

TEST(BinaryFolder, AFullDiskLeavesNothing) {
  const BinaryFolder folder(scratch("own"), 10000);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{500, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  folder.store("key", std::string(1000, 'x'));
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_TRUE(files_in(scratch("own")).empty());
}

TEST(BinaryFolder, WritersThatShareNoLockGiveOnlyWholeFiles) {
  const std::string path = scratch("own");
  std::vector<std::jthread> writers;
  for (const char fill : {'a', 'b', 'c'}) {
    writers.emplace_back([&path, fill] {
      const BinaryFolder folder(path, 1 << 20);
      for (int i = 0; i < 100; ++i) {
        folder.store("key", std::string(50000, fill));
        const std::string found = folder.load("key").value_or("?");
        ASSERT_EQ(found, std::string(50000, found[0]));
      }
    });
  }
}

size_t compilations_for(const ClDevice& device, const ProgramSource& source,
                        const std::string& path) {
  ProgramCache programs(shared_cl().handle.get(), device);
  programs.keep_binaries(path, 1 << 24);
  programs.create_kernel(source, "k");
  return programs.compilations();
}

TEST(Binaries, TheKeyCoversTheSourceTheOptionsTheDeviceAndTheDriver) {
  const std::string path = scratch("own");
  ProgramSource source{"kernel void k() {}", ""};
  ClDevice device = shared_cl().device;
  for (std::string* part : {&source.text, &source.options, &device.id.name, &device.id.driver}) {
    *part += " ";
    EXPECT_EQ(compilations_for(device, source, path), 1);
    EXPECT_EQ(compilations_for(device, source, path), 0);
  }
  EXPECT_EQ(compilations_for(device, source, written("file", "") + "/below"), 1);
}

TEST(Binaries, OneThatTheDriverRefusesIsBuiltAgain) {
  const ProgramSource source{"kernel void k() {}", ""};
  const ClDevice& device = shared_cl().device;
  BinaryFolder(scratch("own"), 1 << 24).store(binary_key(device.id, source), std::string(200, 'x'));
  EXPECT_EQ(compilations_for(device, source, scratch("own")), 1);
  EXPECT_EQ(compilations_for(device, source, scratch("own")), 0);
  EXPECT_EQ(files_in(scratch("own")).size(), 1);
}

TEST(Binaries, TheOpsKeepTheirsToo) {
  const ClFixture& cl = shared_cl();
  const Owned<cl_mem> in = cl.upload(std::as_bytes(std::span("abc")));
  for (const size_t compiled : {1, 0}) {
    ClContext context;
    require(context.open(cl.handle.get(), cl.device.handle, scratch("own")));
    ClOp shuffle;
    TensorInfo output;
    require(shuffle.configure(context, channel_shuffle(2),
                              TensorInfo::image(1, 4, 1, 1, DataType::kU8), output));
    const Owned<cl_mem> out = create_buffer(cl.handle.get(), 4);
    require(shuffle.run(cl.queue.get(), in.get(), out.get()));
    EXPECT_STREQ(reinterpret_cast<const char*>(cl.download(out.get()).data()), "acb");
    EXPECT_EQ(context.compiled_programs(), compiled);
  }
}

}  // namespace
}  // namespace lwstune::testing
