#include "spin.h"

namespace solver
{
KEEP void step(int)
{
    SPIN(0.05); /* of int */
}

KEEP void step(double)
{
    SPIN(0.06); /* of double */
}
} // namespace solver

int main()
{
    solver::step(1);
    solver::step(1.0);
}
