program ranks_test
  use, intrinsic :: iso_fortran_env, only: real64
  use checks
  use mpi_f08
  use truevec
  implicit none

  real(real64) :: whole(3, 20), ignored
  type(truevec_accumulator) :: sums(2)
  integer :: i, rank, ranks, comm, first, last, stat

  ignored = truevec_sum([1d0], MPI_COMM_WORLD%MPI_VAL, stat=stat)
  call expect(stat /= 0, "before MPI_Init")
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  comm = MPI_COMM_WORLD%MPI_VAL
  whole = reshape([(sin(real(i, real64)) * 10d0**mod(i, 17), i=1, 60)], shape(whole))
  ! The first rank's share is empty, unless it is alone.
  first = 20 * rank**4 / ranks**4 + 1
  last = 20 * (rank + 1)**4 / ranks**4

  associate (mine => whole(:, first:last))
    call expect(truevec_sum(mine, comm=comm) == truevec_sum(whole), "sum")
    call expect(truevec_mean(real(mine), comm) == truevec_mean(real(whole)), "mean")
    call expect(truevec_dot(mine, mine, comm) == truevec_dot(whole, whole), "dot")
    call expect(truevec_var(mine, comm, correction=1) == truevec_var(whole, correction=1), "var")
    call expect(truevec_argmin(mine, comm) == truevec_argmin(whole), "argmin")
    call truevec_accumulator_add(sums(1), mine)
    call truevec_accumulator_add_product(sums(2), mine, mine)
  end associate
  call truevec_accumulator_all_reduce(sums, comm)
  call expect(truevec_accumulator_value(sums(1)) == truevec_sum(whole), "accumulated")
  call expect(truevec_accumulator_root(sums(2)) == truevec_norm(whole), "accumulated squares")

  ignored = truevec_dot(whole(:, 1), whole(:merge(2, 3, rank == 1), 2), comm, stat=stat)
  call expect(stat /= 0 .and. index(truevec_last_error(), "rank 1") > 0, "one rank's error")
  call truevec_accumulator_all_reduce(sums(:merge(1, 2, rank == 1)), comm, stat)
  call expect(stat /= 0, "counts that differ")
  call MPI_Finalize()
end program
