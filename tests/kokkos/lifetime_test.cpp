// Who starts and ends Kokkos. It runs once in a process, so each case gets a new process.

#include <sys/wait.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <cstdio>
#include <optional>
#include <thread>
#include <vector>

#include "tests/kokkos/usable.hpp"
#include "truevec/truevec.hpp"

namespace tv = truevec;

namespace test {
namespace {

constexpr bool on_host =
    Kokkos::SpaceAccessibility<Kokkos::DefaultExecutionSpace, Kokkos::HostSpace>::accessible;

#define REQUIRE(condition) require(condition, #condition)
void require(bool condition, const char* text) {
  if (condition) return;
  std::fprintf(stderr, "not true: %s\n", text);
  std::_Exit(1);
}

/// On arrays long enough for several threads.
bool works(tv::Context& context) {
  const std::vector<float> ones(100'000, 1);
  tv::Buffer<float> x = tv::upload(context, ones);
  tv::add(context, x, ones, x);
  return tv::sum(context, x) == 200'000;
}

bool new_context_works() {
  tv::Context context{"kokkos"};
  return works(context);
}

template <class Call>
bool fails_with(tv::ErrorCode code, const Call& call) {
  try {
    call();
  } catch (const tv::Error& error) {
    return error.code() == code;
  }
  return false;
}

void initialise_as_host_program() {
  setenv("KOKKOS_DISABLE_WARNINGS", "1", 1);
  Kokkos::initialize();
}

class KokkosLifetime : public WhereKokkosRuns {
 protected:
  /// The scenario and the exit after it succeed, and nothing is printed.
  static void expect_clean(void (*scenario)()) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT((alarm(60), scenario(), std::exit(0)), testing::ExitedWithCode(0), "^$");
  }
};

TEST_F(KokkosLifetime, WeStartItOnceAndEndItAtExit) {
  expect_clean([] {
    // Registered before ours, so it runs after.
    std::atexit([] { REQUIRE(!Kokkos::is_initialized()); });
    REQUIRE(!tv::devices().empty() && !Kokkos::is_initialized());
    REQUIRE(new_context_works());
    REQUIRE(Kokkos::is_initialized());
    REQUIRE(new_context_works());
  });
}

TEST_F(KokkosLifetime, TheHostProgramsKokkosIsLeftToIt) {
  expect_clean([] {
    initialise_as_host_program();
    std::atexit([] {
      REQUIRE(Kokkos::is_initialized());
      Kokkos::finalize();
    });
    REQUIRE(new_context_works());
    REQUIRE(new_context_works());
  });
}

TEST_F(KokkosLifetime, TheHostProgramMayEndOurs) {
  expect_clean([] {
    REQUIRE(new_context_works());
    Kokkos::finalize();
  });
}

TEST_F(KokkosLifetime, ContextsAndBuffersOutliveIt) {
  expect_clean([] {
    initialise_as_host_program();
    tv::Context context{"kokkos", {.pipeline_streams = 3}};
    tv::Buffer<float> x(context, 1000);
    const tv::PinnedBuffer<float> pinned(context, 1000);
    REQUIRE(works(context));
    tv::fill(context, 1, x);
    Kokkos::finalize();

    REQUIRE(fails_with(tv::ErrorCode::backend_failure, [&] { tv::fill(context, 2, x); }));
    if (KOKKOS_VERSION >= 40000) REQUIRE(fails_with(tv::ErrorCode::no_device, new_context_works));
  });
}

TEST_F(KokkosLifetime, StaticObjectsAreDestroyedBeforeOrAfterIt) {
  expect_clean([] {
    static std::optional<tv::Context> late;
    static tv::Buffer<float> late_buffer;
    static tv::Context early{"kokkos"};
    late.emplace("kokkos");
    late_buffer = tv::Buffer<float>(early, 1000);
    REQUIRE(works(early) && works(*late));
    tv::fill(*late, 1, late_buffer);
  });
}

TEST_F(KokkosLifetime, ThreadsStartItAndUseItAtOnce) {
  expect_clean([] {
    std::vector<std::jthread> threads(3);
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {
        tv::Context context{"kokkos"};
        for (int round = 0; round < 5; ++round) REQUIRE(works(context));
      });
    }
  });
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_F(KokkosLifetime, TheVeryFirstSumCanBeCapturedInAGraph) {
  expect_clean([] {
    tv::Context context{"kokkos"};
    tv::Buffer<double> x(context, 3);
    tv::Buffer<double> total(context, 1);
    const auto stream = static_cast<cudaStream_t>(context.stream());
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    tv::sum(context, x, total);
    REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);
    for (const double large : {4.0, 0x1p1023}) {
      tv::copy(context, std::vector{large, large, -large}, x);
      REQUIRE(cudaGraphLaunch(replay, stream) == cudaSuccess);
      REQUIRE(tv::max(context, total) == large);
    }
  });
}
#endif

class KokkosOnHost : public KokkosLifetime {
 protected:
  void SetUp() override {
    if (!on_host) GTEST_SKIP() << "this Kokkos computes on a GPU";
  }
};

constexpr const char* before_main_variable = "TRUEVEC_TEST_BEFORE_MAIN";

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): that is what is tested
std::optional<tv::Context> made_before_main = []() -> std::optional<tv::Context> {
  if (std::getenv(before_main_variable) == nullptr) return std::nullopt;
  tv::Context context{"kokkos"};
  REQUIRE(works(context));
  return context;
}();

TEST_F(KokkosOnHost, AContextWorksBeforeMain) {
  setenv(before_main_variable, "1", 1);
  expect_clean([] { REQUIRE(made_before_main && works(*made_before_main)); });
  unsetenv(before_main_variable);
}

void work_in_child(tv::Context& inherited) {
  REQUIRE(works(inherited));
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    std::exit(works(inherited) && new_context_works() ? 0 : 1);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
  REQUIRE(works(inherited));
}

TEST_F(KokkosOnHost, AForkedChildWorksAndExits) {
  expect_clean([] {
    static tv::Context context{"kokkos"};
    work_in_child(context);
  });
}

TEST_F(KokkosOnHost, SoDoesOneWhoseParentUsedOpenMPButNotKokkos) {
  expect_clean([] {
    static tv::Context context{"cpu"};
    work_in_child(context);
  });
}

#ifdef KOKKOS_ENABLE_OPENMP
TEST_F(KokkosOnHost, ContextsWorkInsideAParallelRegion) {
  expect_clean([] {
    for (int round = 0; round < 2; ++round) {
#pragma omp parallel num_threads(2)
      REQUIRE(new_context_works());
      REQUIRE(new_context_works());
    }
  });
}
#endif

}  // namespace
}  // namespace test
