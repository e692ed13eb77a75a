#include "capture/library/snapshot.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "capture/library/plain_files.h"

namespace lwstune::internal::inline capture {
namespace {

constexpr const char* kTooLarge = "its data would pass --max-size";

// Whether it repeats one element, of any size that OpenCL has.
bool is_constant(std::string_view bytes) {
  constexpr size_t kLargestElement = 16;
  return bytes.size() > kLargestElement &&
         bytes.substr(kLargestElement) == bytes.substr(0, bytes.size() - kLargestElement);
}

void describe_image(cl_mem handle, cl_mem_object_type type, CapturedArg& arg) {
  const auto size = [&](cl_image_info what) {
    return std::max<size_t>(1, ask<size_t>(driver().clGetImageInfo, handle, what));
  };
  const auto format = ask<cl_image_format>(driver().clGetImageInfo, handle, CL_IMAGE_FORMAT);
  const bool is_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  const bool has_rows = type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
                        type == CL_MEM_OBJECT_IMAGE3D;
  arg.kind = CapturedArg::Kind::kImage;
  arg.image = {type,
               format.image_channel_order,
               format.image_channel_data_type,
               size(CL_IMAGE_WIDTH),
               has_rows ? size(CL_IMAGE_HEIGHT) : 1,
               1};
  if (is_array) arg.image.depth = size(CL_IMAGE_ARRAY_SIZE);
  if (type == CL_MEM_OBJECT_IMAGE3D) arg.image.depth = size(CL_IMAGE_DEPTH);
  arg.bytes = size(CL_IMAGE_ELEMENT_SIZE) * arg.image.width * arg.image.height * arg.image.depth;
}

std::array<size_t, 3> region_of(const CapturedArg::Image& image) {
  if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) return {image.width, image.depth, 1};
  return {image.width, image.height, image.depth};
}

}  // namespace

bool is_out_of_order(cl_command_queue queue) {
  return (ask<cl_ulong>(driver().clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) &
          CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

Snapshot::Snapshot(const Enqueue& launch, const KnownSite& site)
    : queue_(launch.queue), tally_(*site.tally), record_{.site = site.key} {
  describe(table<Kernels>().copy_of(launch.kernel).value_or(Kernel{}));
  uint64_t bytes = 0;
  for (const Memory& memory : memories_) bytes += record_.args[memory.arg].bytes;
  if (bytes > orders().max_data_bytes) give_up(kTooLarge);
  for (Memory& memory : memories_) {
    if (!record_.failure.empty()) break;
    memory.before.reset(new (std::nothrow) char[record_.args[memory.arg].bytes]);
    memory.after.reset(new (std::nothrow) char[record_.args[memory.arg].bytes]);
    if (!memory.before || !memory.after) give_up("there is no memory for a copy of its data");
  }
}

void Snapshot::give_up(const std::string& reason) {
  if (record_.failure.empty()) record_.failure = reason;
}

void Snapshot::describe(const Kernel& kernel) {
  constexpr const char* kShared = "it uses shared virtual memory, which a suite cannot describe";
  if (kernel.has_exec_info) give_up(kShared);
  for (size_t i = 0; i < kernel.args.size(); ++i) {
    const KernelArgument& given = kernel.args[i];
    CapturedArg& arg = record_.args.emplace_back(
        CapturedArg{given.value.empty() ? CapturedArg::Kind::kNoValue : CapturedArg::Kind::kValue,
                    given.size, given.value});
    arg.same_as = i;
    if (given.is_shared_pointer) give_up(kShared);
    const std::optional<ArgObject> live = table<ArgObjects>().copy_of(given.handle);
    if (!live || live->serial != given.object.serial) continue;
    if (!live->is_sampler) {
      describe_memory(kernel, i);
      continue;
    }
    auto* const sampler = static_cast<cl_sampler>(const_cast<void*>(given.handle));
    const auto query = driver().clGetSamplerInfo;
    arg.kind = CapturedArg::Kind::kSampler;
    arg.sampler = {ask<cl_bool>(query, sampler, CL_SAMPLER_NORMALIZED_COORDS),
                   ask<cl_addressing_mode>(query, sampler, CL_SAMPLER_ADDRESSING_MODE),
                   ask<cl_filter_mode>(query, sampler, CL_SAMPLER_FILTER_MODE)};
  }
}

void Snapshot::describe_memory(const Kernel& kernel, size_t index) {
  auto* const handle = static_cast<cl_mem>(const_cast<void*>(kernel.args[index].handle));
  const auto query = driver().clGetMemObjectInfo;
  CapturedArg& arg = record_.args[index];
  arg.kind = CapturedArg::Kind::kBuffer;
  arg.flags = ask<cl_mem_flags>(query, handle, CL_MEM_FLAGS);
  arg.bytes = ask<size_t>(query, handle, CL_MEM_SIZE);
  const auto type = ask<cl_mem_object_type>(query, handle, CL_MEM_TYPE);
  if (type == CL_MEM_OBJECT_PIPE) return give_up("it uses a pipe, which a suite cannot describe");
  if (type != CL_MEM_OBJECT_BUFFER) describe_image(handle, type, arg);

  const ArgObject& own = kernel.args[index].object;
  if (own.began_as == FirstContents::kCleared) arg.flags &= ~cl_mem_flags{CL_MEM_COPY_HOST_PTR};
  if (own.began_as == FirstContents::kUndefined)
    give_up("its memory could not be cleared, so it may hold data that is not the program's");
  for (const Memory& memory : memories_) {
    const ArgObject& other = kernel.args[memory.arg].object;
    if (!own.overlaps(other)) continue;
    CapturedArg& earlier = record_.args[memory.arg];
    const bool are_buffers = arg.kind == earlier.kind && type == CL_MEM_OBJECT_BUFFER;
    if (own.serial == other.serial ||
        (are_buffers && own.begin == other.begin && own.end == other.end)) {
      arg.same_as = memory.arg;
      return;
    }
    arg.overlaps = earlier.overlaps = 1;
  }
  memories_.push_back({index, handle, nullptr, nullptr});
}

bool Snapshot::succeeds(cl_int code) {
  if (code != CL_SUCCESS) give_up("the driver would not read its data back");
  return code == CL_SUCCESS;
}

void Snapshot::barrier() {
  if (record_.failure.empty() && is_out_of_order(queue_))
    succeeds(driver().clEnqueueBarrierWithWaitList(queue_, 0, nullptr, nullptr));
}

void Snapshot::read(const Memory& memory, char* into, cl_uint wait_count,
                    const cl_event* wait_list) {
  if (!record_.failure.empty()) return;
  const cl_icd_dispatch& cl = driver();
  const CapturedArg& arg = record_.args[memory.arg];
  const bool is_image = arg.kind == CapturedArg::Kind::kImage;
  const std::array<size_t, 3> origin{};
  const std::array<size_t, 3> region = region_of(arg.image);
  cl_event& done = events_.emplace_back();
  if ((arg.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0) {
    succeeds(is_image
                 ? cl.clEnqueueReadImage(queue_, memory.handle, CL_FALSE, origin.data(),
                                         region.data(), 0, 0, into, wait_count, wait_list, &done)
                 : cl.clEnqueueReadBuffer(queue_, memory.handle, CL_FALSE, 0, arg.bytes, into,
                                          wait_count, wait_list, &done));
    return;
  }
  // The host may not read it, but may read a copy.
  cl_int code = CL_SUCCESS;
  cl_mem copy =
      cl.clCreateBuffer(ask<cl_context>(cl.clGetMemObjectInfo, memory.handle, CL_MEM_CONTEXT),
                        CL_MEM_READ_WRITE, arg.bytes, nullptr, &code);
  if (!succeeds(code)) return;
  cl_event copied = nullptr;
  if (succeeds(is_image
                   ? cl.clEnqueueCopyImageToBuffer(queue_, memory.handle, copy, origin.data(),
                                                   region.data(), 0, wait_count, wait_list, &copied)
                   : cl.clEnqueueCopyBuffer(queue_, memory.handle, copy, 0, 0, arg.bytes,
                                            wait_count, wait_list, &copied))) {
    succeeds(cl.clEnqueueReadBuffer(queue_, copy, CL_FALSE, 0, arg.bytes, into, 1, &copied, &done));
    succeeds(cl.clReleaseEvent(copied));
  }
  succeeds(cl.clReleaseMemObject(copy));
}

void Snapshot::read_before(const Enqueue& launch) {
  barrier();
  for (const Memory& memory : memories_)
    read(memory, memory.before.get(), launch.wait_count, launch.wait_list);
  barrier();
}

void Snapshot::read_after() {
  barrier();
  for (const Memory& memory : memories_) read(memory, memory.after.get(), 0, nullptr);
  barrier();
  succeeds(driver().clFlush(queue_));
}

bool Snapshot::is_ready() {
  for (; !events_.empty(); events_.pop_back()) {
    if (events_.back() == nullptr) continue;
    cl_int status = CL_COMPLETE;
    if (succeeds(driver().clGetEventInfo(events_.back(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                         sizeof status, &status, nullptr)) &&
        status > CL_COMPLETE) {
      return false;
    }
    succeeds(status);
    succeeds(driver().clReleaseEvent(events_.back()));
  }
  return true;
}

void Snapshot::write_data() {
  std::map<std::string, std::string_view> files;
  Evidence evidence = Evidence::kNothingChanged;
  for (const Memory& memory : memories_) {
    CapturedArg& arg = record_.args[memory.arg];
    const std::string_view before(memory.before.get(), arg.bytes);
    const std::string_view after(memory.after.get(), arg.bytes);
    arg.after = arg.before = data_file_name(before);
    files[arg.before] = before;
    if (before == after) continue;
    files[arg.after = data_file_name(after)] = after;
    evidence = std::max(evidence,
                        is_constant(after) ? Evidence::kConstantOutput : Evidence::kVariedOutput);
  }
  if (evidence <= tally_.evidence) return;

  const auto path_of = [](const std::string& name) { return orders().data_folder + "/" + name; };
  std::erase_if(files, [&](auto& file) { return access(path_of(file.first).c_str(), F_OK) == 0; });
  uint64_t unwritten = 0;
  for (const auto& [name, bytes] : files) unwritten += bytes.size();
  std::atomic<uint64_t>& total = journal().counters().data_bytes;
  if (total.fetch_add(unwritten) + unwritten > orders().max_data_bytes) give_up(kTooLarge);
  for (const auto& [name, bytes] : files) {
    if (!record_.failure.empty()) break;
    if (const int error = write_private_file(path_of(name), bytes)) {
      give_up(std::string("its data could not be written: ") + std::strerror(error));
    } else {
      unwritten -= bytes.size();
    }
  }
  total -= unwritten;
  if (record_.failure.empty()) record_.evidence = evidence;
}

void Snapshot::store() {
  if (record_.failure.empty() && journal().counters().is_closed == 0) write_data();
  if (record_.evidence == Evidence::kNotCaptured) record_.args.clear();
  if (journal().append(Journal::Kind::kCapture, to_bytes(record_)))
    tally_.evidence = std::max(tally_.evidence.load(), record_.evidence);
  tally_.is_capturing = 0;
}

}  // namespace lwstune::internal::inline capture
