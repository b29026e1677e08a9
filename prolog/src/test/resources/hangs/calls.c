// Two ranks. Rank 0 prints its process id, and then stays where the first argument says.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
#define APART __attribute__((noinline))
#define WORLD MPI_COMM_WORLD
static double big[1 << 20];
volatile int forever = 1;

// Leaves the frames of finished calls far down the stack.
APART void earlier(int depth, int other) {
  volatile char room[300];
  double in, out = 1;
  room[0] = 0;
  if (depth) earlier(depth - 1, other);
  MPI_Sendrecv(&out, 1, MPI_DOUBLE, other, 0, &in, 1, MPI_DOUBLE, other, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Bcast(&in, 1, MPI_DOUBLE, room[0], WORLD);
}

// Its array is never written, so those frames survive in it.
APART void edges(void) {
  volatile char hole[20000];
  hole[0] = 0;
  MPI_Send(big, 1 << 20, MPI_DOUBLE, 1, 1, WORLD);
  forever = hole[0];
}

static double total_mass(double mass) {
  double sum;
  MPI_Allreduce(&mass, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  return sum;
}

APART void wait_for_all(void) { MPI_Barrier(WORLD); }
APART int one(void) { return forever; }
APART int two(void) { return forever + 1; }

APART void compute(void) {
  volatile char hole[20000];
  while (forever) hole[0] = one() + two();
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  earlier(8, 1 - rank);
  char scene = argv[1][0];
  if (rank == 0) printf("%d\n", getpid()), fflush(stdout);
  MPI_Barrier(WORLD);
  if (scene == 'l' && rank == 0) while (forever) {}
  if (rank == 1) while (forever) MPI_Iprobe(0, 9, WORLD, &argc, MPI_STATUS_IGNORE), usleep(50000);
  if (scene == 's') edges();
  if (scene == 'a') printf("%f\n", total_mass(rank));
  if (scene == 'r') MPI_Recv(big, 1, MPI_DOUBLE, 1, 2, WORLD, MPI_STATUS_IGNORE);
  if (scene == 'x') MPI_Sendrecv(big, 1, MPI_INT, 1, 3, big + 1, 1, MPI_INT, 1, 3, WORLD, MPI_STATUS_IGNORE);
  if (scene == 'b') wait_for_all();
  if (scene == 'c') compute();
  if (scene == 'p') pause();
  MPI_Finalize();
  return 0;
}
