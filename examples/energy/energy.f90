! energy.cpp, in Fortran.

program total_energy
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi
  use truevec
  implicit none

  integer, parameter :: bodies = 2000
  real(real64), dimension(0:bodies - 1) :: mass, position, speed
  type(truevec_accumulator) :: energy
  real(real64) :: total
  integer :: i, provided, rank, ranks, error

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  do i = 0, bodies - 1
    mass(i) = 1 + mod(i, 7) / 3.0_real64
    position(i) = (i * i) / 1000.0_real64
    speed(i) = (mod(i, 11) - 5) / 0.3_real64
  end do

  !$omp parallel do schedule(dynamic) reduction(+ : energy)
  do i = rank, bodies - 1, ranks
    call truevec_accumulator_add_product(energy, mass(i) / 2, speed(i) * speed(i))
    call truevec_accumulator_add(energy, (mass(i) * mass(:i - 1)) / (position(:i - 1) - position(i)))
  end do
  call truevec_accumulator_all_reduce(energy, MPI_COMM_WORLD)

  total = truevec_accumulator_value(energy)
  if (rank == 0) print "('energy ', f0.6, ', bits ', z16.16)", total, transfer(total, 0_int64)
  call MPI_Finalize(error)
end program
