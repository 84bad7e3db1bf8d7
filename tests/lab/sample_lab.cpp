// Labs as students write them: C++11, with no header but the library's. The first word picks one.

#include <gputk.h>
#include <wb.h>

// Levels are bare words, even where a lab has a macro of the same name.
#define DEBUG 1

static int add(gpuTKArg_t args) {
  int length;
  gpuTKTime_start(Generic, "Importing ", 2, " files");
  float* a = (float*)gpuTKImport(gpuTKArg_getInputFile(args, 0), &length);
  float* b = (float*)gpuTKImport(gpuTKArg_getInputFile(args, 1), &length);
  gpuTKTime_stop(Generic, "Importing 2 files");
  gpuTKLog(DEBUG, "The \"input\" length is ", length, ',', 0.5);
  for (int i = 0; i < length; ++i) a[i] += b[i];
  gpuTKSolution(args, a, length);
  free(a);
  free(b);
  return 0;
}

/// Hands in its input, and exits with 7 if that was right.
static int echo(wbArg_t args, const char* type) {
  int rows, columns;
  void* values = wbImport(wbArg_getInputFile(args, 0), &rows, &columns, type);
  wbLog(TRACE, rows, " x ", columns);
  const wbBool correct = wbSolution(args, values, rows, columns);
  free(values);
  return correct ? 7 : 8;
}

static int histogram(wbArg_t args) {
  unsigned char bins[] = {0, 255};
  return wbSolution(args, bins, 2) ? 7 : 8;
}

static int timers() {
  wbTime_start(GPU, "outer");
  wbTime_start(Copy, "first");
  wbTime_start(Copy, "second");
  wbTime_stop(Compute, "first");
  wbTime_stop(Copy, "");
  wbTime_stop(GPU, "outer");
  wbTime_stop(Copy, "first");
  return 0;
}

static int generate() {
  char* here = wbDirectory_current();
  char* folder = wbPath_join(here, "Lab", string("Dataset"), 3);
  const string set = wbDirectory_create(folder);
  const vector<float> reals = {1, 2.5, -3, 4};
  const int integers[] = {1, -2};
  wbExport((set + "/a.tsv").c_str(), reals.data(), 2, 2);
  gpuTKExport((set + "/b.raw").c_str(), integers, 2);
  free(here);
  free(folder);
  return 0;
}

int main(int argc, char** argv) {
  const gpuTKArg_t args = gpuTKArg_read(argc, argv);
  const string lab = argv[1];
  if (lab == "add") return add(args);
  if (lab == "histogram") return histogram(args);
  if (lab == "flag") return wbImport_flag(argv[2]);
  if (lab == "timers") return timers();
  if (lab == "generate") return generate();
  return echo(args, argv[1]);
}
