/*
 * mpi_uneven SECONDS [RANK SIGNAL]: rank R spins for (R + 1) * SECONDS in uneven(), and all for
 * SECONDS in even(). With OpenMP, a second thread adds half as much to uneven().
 * The given rank then dies of the signal, or for 0 has its collector killed too.
 */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

KEEP void even(double seconds)
{
    SPIN(seconds);
}

KEEP void uneven(double seconds)
{
    SPIN(seconds);
}

KEEP int exchange(int value)
{
    int sum;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* the wait */
    return sum;
}

int main(int count, char **arguments)
{
    int rank, level;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double seconds = atof(arguments[1]);
    even(seconds);
#ifdef _OPENMP
#pragma omp parallel for num_threads(2)
    for (int share = 1; share <= 2; share++)
        uneven((rank + 1) * seconds / share);
#else
    uneven((rank + 1) * seconds);
#endif
    if (count > 3 && rank == atoi(arguments[2])) {
        if (!atoi(arguments[3]))
            kill(getppid(), SIGKILL);
        raise(atoi(arguments[3]) ?: SIGKILL);
    }
    exchange(rank);
    return MPI_Finalize();
}
