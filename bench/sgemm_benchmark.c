/* An SGEMM made of CLBlast's XgemmDirectNN and lwstune's tuning, beside CLBlast's own.
 *
 *   sgemm_benchmark compare SOURCE DATABASE < sizes     one "M N K" on each line
 *   sgemm_benchmark start SOURCE DATABASE BINARIES < sizes
 *
 * SOURCE has that kernel, tuned as a case named gemm. `compare` loads libclblast.so.1, and times
 * whole calls by the host's clock, in turns. `start` times the way to the first results. Built with
 * -DWITH_TUNED_HEADER, it takes its launches from tuned.h in place of the library. */
#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier) */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kRounds = 7, kColumnMajor = 102, kAsItIs = 111, kTransposed = 112 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static char device_name[1024], source[1 << 20];

/* C = A * transposed(B), by columns, which is the layout that CLBlast's kernels prefer. */
typedef struct {
  cl_int m, n, k;
  cl_mem a, b, c, scratch;
} Product;

static void check(int code, const char* what) {
  if (code == 0) return;
  fprintf(stderr, "%s failed with %d\n", what, code);
  exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void set_arguments(cl_kernel kernel, const Product* p) {
  const cl_int zero = 0;
  const float alpha = 1, beta = 0;
  const void* values[] = {&p->m, &p->n, &p->k, &alpha, &beta, &p->a, &zero, &p->m, &p->b,
                          &zero, &p->n, &p->c, &zero,  &p->m, &zero, &zero, &zero};
  for (cl_uint i = 0; i < sizeof values / sizeof *values; ++i) {
    const int is_buffer = values[i] == &p->a || values[i] == &p->b || values[i] == &p->c;
    check(clSetKernelArg(kernel, i, is_buffer ? sizeof(cl_mem) : 4, values[i]), "clSetKernelArg");
  }
}

#ifdef WITH_TUNED_HEADER
#include "tuned.h"

static void open_tuning(const char* database, const char* binaries) {
  (void)database, (void)binaries;
}

static void ours(const Product* p) {
  static cl_kernel kernels[gemm_BUILDS];
  gemm_launch launch;
  cl_int code = CL_SUCCESS;
  check(!gemm_choose(device_name, p->k, p->m, p->n, &launch), "gemm_choose");
  if (kernels[launch.build] == NULL) {
    const char* text = source;
    cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &code);
    check(code, "clCreateProgramWithSource");
    check(clBuildProgram(program, 1, &device, launch.options, NULL, NULL), "clBuildProgram");
    kernels[launch.build] = clCreateKernel(program, launch.stages[0].kernel, &code);
    check(code, "clCreateKernel");
  }
  set_arguments(kernels[launch.build], p);
  check(clEnqueueNDRangeKernel(queue, kernels[launch.build], 2, NULL, launch.stages[0].global,
                               launch.stages[0].local, 0, NULL, NULL),
        "clEnqueueNDRangeKernel");
}
#else
#include <lwstune/c.h>
static lwstune_cache* cache;

static void open_tuning(const char* database, const char* binaries) {
  lwstune_db* db = lwstune_open(database);
  if (db != NULL) cache = lwstune_open_cache(db, context, device, binaries, 0);
  check(cache == NULL, lwstune_error());
  lwstune_close(db);
}

static void ours(const Product* p) {
  const lwstune_value sizes[] = {{"M", p->m}, {"N", p->n}, {"K", p->k}};
  const lwstune_source text = {.text = source};
  lwstune_ready gemm;
  if (lwstune_get(cache, "gemm", sizes, 3, &text, &gemm) == LWSTUNE_ERROR)
    check(1, lwstune_error());
  set_arguments(gemm.kernels[0], p);
  if (lwstune_run(&gemm, queue, NULL) != 0) check(1, lwstune_error());
  lwstune_release(&gemm);
}
#endif

static int (*sgemm_with_buffer)(int, int, int, size_t, size_t, size_t, float, cl_mem, size_t,
                                size_t, cl_mem, size_t, size_t, float, cl_mem, size_t, size_t,
                                cl_command_queue*, cl_event*, cl_mem);
static int (*sgemm)(int, int, int, size_t, size_t, size_t, float, cl_mem, size_t, size_t, cl_mem,
                    size_t, size_t, float, cl_mem, size_t, size_t, cl_command_queue*, cl_event*);

static void clblast(const Product* p) {
  check(sgemm(kColumnMajor, kAsItIs, kTransposed, p->m, p->n, p->k, 1, p->a, 0, p->m, p->b, 0, p->n,
              0, p->c, 0, p->m, &queue, NULL),
        "CLBlastSgemm");
}

/* It then allocates nothing in a call. */
static void clblast_with_buffer(const Product* p) {
  check(sgemm_with_buffer(kColumnMajor, kAsItIs, kTransposed, p->m, p->n, p->k, 1, p->a, 0, p->m,
                          p->b, 0, p->n, 0, p->c, 0, p->m, &queue, NULL, p->scratch),
        "CLBlastSgemmWithTempBuffer");
}

static cl_mem random_buffer(size_t count) {
  static unsigned short state[3] = {1, 2, 3};
  float* values = malloc(count * sizeof *values);
  cl_int code = CL_SUCCESS;
  check(values == NULL, "malloc");
  for (size_t i = 0; i < count; ++i) values[i] = (float)(erand48(state) - 0.5);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * 4, values, &code);
  check(code, "clCreateBuffer");
  free(values);
  return buffer;
}

static int read_product(Product* p) {
  char line[256];
  char* rest = line;
  if (fgets(line, sizeof line, stdin) == NULL) return 0;
  p->m = (cl_int)strtol(rest, &rest, 10);
  p->n = (cl_int)strtol(rest, &rest, 10);
  p->k = (cl_int)strtol(rest, &rest, 10);
  check(p->m < 1 || p->n < 1 || p->k < 1, "reading the sizes");
  const size_t m = p->m, n = p->n, k = p->k;
  p->a = random_buffer(m * k);
  p->b = random_buffer(n * k);
  p->c = random_buffer(m * n);
  /* Room for each matrix, padded. */
  p->scratch = random_buffer((m + 256) * (k + 256) + (n + 256) * (k + 256) + (m + 256) * (n + 256));
  return 1;
}

static void release(const Product* p) {
  const cl_mem buffers[] = {p->a, p->b, p->c, p->scratch};
  for (int i = 0; i < 4; ++i) check(clReleaseMemObject(buffers[i]), "clReleaseMemObject");
}

/* From an output that is far from right. The caller frees it. */
static float* result_of(void (*multiply)(const Product*), const Product* p) {
  const size_t bytes = sizeof(float) * p->m * p->n;
  const float poison = 1e6F;
  float* result = malloc(bytes);
  check(result == NULL, "malloc");
  check(clEnqueueFillBuffer(queue, p->c, &poison, 4, 0, bytes, 0, NULL, NULL), "the fill");
  multiply(p);
  check(clEnqueueReadBuffer(queue, p->c, CL_TRUE, 0, bytes, result, 0, NULL, NULL), "the read");
  return result;
}

/* The largest difference, over the largest element. */
static double disagreement(const Product* p) {
  float* mine = result_of(ours, p);
  float* theirs = result_of(clblast, p);
  double gap = 0, largest = 0;
  for (size_t i = 0; i < (size_t)p->m * p->n; ++i) {
    gap = isnan(mine[i] - theirs[i]) ? INFINITY : fmax(gap, fabsf(mine[i] - theirs[i]));
    largest = fmax(largest, fabsf(theirs[i]));
  }
  free(mine);
  free(theirs);
  return gap / largest;
}

static double seconds_a_call(void (*multiply)(const Product*), const Product* p, int calls) {
  const double start = now();
  for (int i = 0; i < calls; ++i) multiply(p);
  check(clFinish(queue), "clFinish");
  return (now() - start) / calls;
}

static int by_value(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static void compare(void) {
  void (*const rivals[3])(const Product*) = {ours, clblast, clblast_with_buffer};
  void* library = dlopen("libclblast.so.1", RTLD_NOW);
  check(library == NULL, "loading libclblast.so.1");
  *(void**)&sgemm = dlsym(library, "CLBlastSgemm");
  *(void**)&sgemm_with_buffer = dlsym(library, "CLBlastSgemmWithTempBuffer");
  check(sgemm == NULL || sgemm_with_buffer == NULL, "finding CLBlast's functions");
  double log_sums[3] = {0}, worst = 0;
  int wins[3] = {0}, count = 0;
  puts("M,N,K,lwstune_us,clblast_us,clblast_with_buffer_us,difference");
  for (Product p; read_product(&p); release(&p), ++count) {
    const double difference = disagreement(&p);
    check(!(difference < 1e-4), "comparing the outputs");
    worst = fmax(worst, difference);
    const int calls = (int)fmax(3, fmin(200, 0.005 / seconds_a_call(ours, &p, 3)));
    double times[3][kRounds];
    for (int turn = 0; turn < 3 * kRounds; ++turn)
      times[turn % 3][turn / 3] = seconds_a_call(rivals[turn % 3], &p, calls);
    printf("%d,%d,%d", p.m, p.n, p.k);
    for (int i = 0; i < 3; ++i) {
      qsort(times[i], kRounds, sizeof(double), by_value);
      printf(",%.1f", 1e6 * times[i][kRounds / 2]);
      log_sums[i] += log(times[i][kRounds / 2] / times[0][kRounds / 2]);
      wins[i] += times[i][kRounds / 2] > times[0][kRounds / 2];
    }
    printf(",%.0e\n", difference);
  }
  for (int i = 1; i < 3; ++i) {
    fprintf(stderr, "%.2f times the speed of CLBlastSgemm%s, and faster at %d of %d sizes\n",
            exp(log_sums[i] / count), i == 2 ? "WithTempBuffer" : "", wins[i], count);
  }
  fprintf(stderr, "the outputs differ by at most %.0e of the largest element\n", worst);
}

static void start(double opening_seconds, double context_seconds) {
  double seconds = opening_seconds;
  int count = 0;
  for (Product p; read_product(&p); release(&p)) {
    seconds += seconds_a_call(ours, &p, 1);
    if (++count == 1) printf("the first result after %.4f s, ", seconds);
  }
  printf("%d after %.4f s; the context took %.3f s more\n", count, seconds, context_seconds);
}

int main(int argc, char** argv) {
  const double begun = now();
  const int compares = argc == 4 && strcmp(argv[1], "compare") == 0;
  check(!compares && (argc != 5 || strcmp(argv[1], "start") != 0), "reading the arguments");
  FILE* file = fopen(argv[2], "r");
  check(file == NULL || fread(source, 1, sizeof source - 1, file) == 0 || fclose(file), argv[2]);
  cl_platform_id platform = NULL;
  cl_int code = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name, device_name, NULL), "the name");
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
  check(code, "clCreateContext");
  queue = clCreateCommandQueue(context, device, 0, &code);
  check(code, "clCreateCommandQueue");
  fprintf(stderr, "%s\n", device_name);

  const double has_context = now();
  open_tuning(argv[3], argv[4]);
  if (compares) {
    compare();
  } else {
    start(now() - has_context, has_context - begun);
  }
  return 0;
}
