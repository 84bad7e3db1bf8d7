#pragma once

// One MPI_Allreduce that merges every rank's state, or tells every rank why one of them has none.

#include <mpi.h>

#include <array>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "truevec/error.hpp"

namespace truevec::detail {

/// MPI returns an error only where the program has replaced its default handler, which aborts.
inline void check_mpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(ErrorCode::backend_failure, std::string(call) + " failed: " + text.data());
}

/// Refuses what MPI would abort on, or would give another meaning.
inline int rank_in(MPI_Comm comm) {
  int started = 0;
  int finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (started == 0 || finished != 0) {
    throw Error(ErrorCode::invalid_argument,
                "truevec::mpi works only between MPI_Init and MPI_Finalize");
  }
  if (comm == MPI_COMM_NULL) throw Error(ErrorCode::invalid_argument, "comm is MPI_COMM_NULL");
  int is_inter = 0;
  check_mpi(MPI_Comm_test_inter(comm, &is_inter), "MPI_Comm_test_inter");
  if (is_inter != 0) {
    throw Error(ErrorCode::invalid_argument,
                "comm is an intercommunicator, on which each group would get the other's result; "
                "join the groups with MPI_Intercomm_merge");
  }
  int rank = 0;
  check_mpi(MPI_Comm_rank(comm, &rank), "MPI_Comm_rank");
  return rank;
}

/// An exception, in a form that can be sent. It fits in the place of a `float` sum's state,
/// so long messages are cut.
class RankFailure {
 public:
  RankFailure(int rank, ErrorCode code, std::string_view message) : rank_(rank), code_(code) {
    message.copy(message_.data(), message_.size() - 1);
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] Error error() const {
    return {code_, "rank " + std::to_string(rank_) + ": " + message_.data()};
  }

 private:
  int rank_;
  ErrorCode code_;
  std::array<char, 200> message_{};
};

template <class State>
using Outcome = std::variant<State, RankFailure>;

template <class State>
Outcome<State> attempt(int rank, auto compute) {
  try {
    return compute();
  } catch (...) {
    const Error error = current_error();
    return RankFailure(rank, error.code(), error.what());
  }
}

/// A failure beats a state, and the lowest rank's beats the others, so order does not matter.
template <class State>
void merge_outcomes(Outcome<State>& into, const Outcome<State>& other) {
  const auto* ours = std::get_if<RankFailure>(&into);
  const auto* theirs = std::get_if<RankFailure>(&other);
  if (ours == nullptr && theirs == nullptr) {
    std::get<State>(into).merge(std::get<State>(other));
  } else if (theirs != nullptr && (ours == nullptr || theirs->rank() < ours->rank())) {
    into = other;
  }
}

/// The MPI_User_function for outcomes. MPI does not promise to align buffers of bytes.
template <class State>
void merge_buffers(void* in, void* in_out, int* count, MPI_Datatype* /*type*/) noexcept {
  for (int i = 0; i < *count; ++i) {
    Outcome<State> other;
    Outcome<State> into;
    char* place = static_cast<char*>(in_out) + i * sizeof into;
    std::memcpy(&other, static_cast<char*>(in) + i * sizeof other, sizeof other);
    std::memcpy(&into, place, sizeof into);
    merge_outcomes(into, other);
    std::memcpy(place, &into, sizeof into);
  }
}

/// Owns an MPI object once `value` is set.
template <class Handle, int (*Free)(Handle*)>
struct MpiHandle {
  Handle value;
  const Handle null = value;

  ~MpiHandle() {
    if (value != null) Free(&value);
  }
};

/// The merge of what `compute` returns on each rank. A `State` has `merge(other)`, which must be
/// associative and commutative. If `compute` throws on any rank, this throws on all.
template <class State>
State all_reduce(MPI_Comm comm, auto compute) {
  static_assert(std::is_trivially_copyable_v<Outcome<State>>);
  const Outcome<State> local = attempt<State>(rank_in(comm), compute);

  // As one element, because MPI may split a count of bytes anywhere.
  MpiHandle<MPI_Datatype, MPI_Type_free> type{MPI_DATATYPE_NULL};
  check_mpi(MPI_Type_contiguous(sizeof local, MPI_BYTE, &type.value), "MPI_Type_contiguous");
  check_mpi(MPI_Type_commit(&type.value), "MPI_Type_commit");
  MpiHandle<MPI_Op, MPI_Op_free> op{MPI_OP_NULL};
  check_mpi(MPI_Op_create(merge_buffers<State>, /*commute=*/1, &op.value), "MPI_Op_create");

  Outcome<State> total;
  check_mpi(MPI_Allreduce(&local, &total, 1, type.value, op.value, comm), "MPI_Allreduce");
  if (const auto* failure = std::get_if<RankFailure>(&total)) throw failure->error();
  return std::get<State>(total);
}

}  // namespace truevec::detail
