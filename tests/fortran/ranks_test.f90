program ranks_test
  use, intrinsic :: iso_fortran_env, only: real64
  use checks
  use mpi_f08
  use truevec
  implicit none

  real(real64) :: whole(3, 20), shares(3, 2), ignored
  type(truevec_accumulator) :: sums(2)
  type(MPI_Comm) :: comm
  integer :: i, rank, ranks, first, last, stat

  ignored = truevec_sum([1d0], MPI_COMM_WORLD, stat=stat)
  call expect(stat /= 0, "before MPI_Init")
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  comm = MPI_COMM_WORLD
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
    call expect(truevec_var(mine, 1, comm) == truevec_var(whole, 1), "a correction by position")
    call expect(truevec_sum(mine, comm=comm%MPI_VAL) == truevec_sum(whole), "an integer, by name")
    call expect(truevec_var(mine, 1, comm=comm%MPI_VAL) == truevec_var(whole, 1), "two integers")
    call expect(truevec_var(mine, comm=comm%MPI_VAL, correction=1) == truevec_var(whole, 1), &
                "two integers, by name")
    call expect(truevec_mean(mine, comm, mask=mine > 0) == truevec_mean(whole, whole > 0), "a mask")
    call expect(truevec_argmin(mine, mask=mine > 0, comm=comm%MPI_VAL) &
                == truevec_argmin(whole, whole > 0), "an index under a mask")
    call expect(truevec_min(mine, comm, mask=.false.) == huge(1d0), "the least of nothing")
    ignored = truevec_sum(mine, comm, stat=stat, mask=int(mine))
    call expect(stat /= 0 .and. index(truevec_last_error(), "logical") > 0, "a mask of integers")
    call truevec_accumulator_add(sums(1), mine)
    call truevec_accumulator_add_product(sums(2), mine, mine)
  end associate
  call truevec_accumulator_all_reduce(sums, comm)
  call expect(truevec_accumulator_value(sums(1)) == truevec_sum(whole), "accumulated")
  call expect(truevec_accumulator_root(sums(2)) == truevec_norm(whole), "accumulated squares")
  call expect(truevec_sum(2.0, comm) == 2 * ranks, "a scalar on each rank")
  call truevec_accumulator_all_reduce(sums(2:-rank), comm)
  sums(1) = truevec_accumulator()
  call truevec_accumulator_add(sums(1), 2.0)
  call truevec_accumulator_all_reduce(sums(1), comm%MPI_VAL)
  call expect(truevec_accumulator_value(sums(1)) == 2 * ranks, "one accumulator")

  shares = 7
  shares(3:1:-2, 2) = whole(1:2, rank + 1)
  call truevec_all_reduce(shares(3:1:-2, 2), comm)
  call expect(all(shares(3:1:-2, 2) == truevec_sum(whole(1:2, :ranks), 2)), "an array's sum")
  call expect(count(shares == 7) == 4, "the elements round it")
  call truevec_all_reduce(shares(1, 1), comm%MPI_VAL)
  call expect(shares(1, 1) == 7 * ranks, "a scalar's sum")
  call truevec_all_reduce(shares(:merge(1, 2, rank == 1), :), comm, stat=stat)
  call expect(stat /= 0, "shapes that differ")

  ignored = truevec_dot(whole(:, 1), whole(:merge(2, 3, rank == 1), 2), comm, stat=stat)
  call expect(stat /= 0 .and. index(truevec_last_error(), "rank 1") > 0, "one rank's error")
  call truevec_accumulator_all_reduce(sums(:merge(1, 2, rank == 1)), comm, stat)
  call expect(stat /= 0, "counts that differ")
  call MPI_Finalize()
end program
